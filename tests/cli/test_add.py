from tests.documents.files import pdf, picture


def test_a_folder_is_added_past_what_is_refused_and_adding_it_again_does_nothing(obsmem, tmp_path):
    (folder := tmp_path / "in" / "2026").mkdir(parents=True)
    files = {"a-scan.pdf": picture(), "terms.pdf": pdf(["The fee is EUR 40."]), "note.txt": b"Paid.", ".hidden": b"x"}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    ran = obsmem("add", "s", "in", "--tag", "year=2026")
    assert (ran.code, ran.out) == (1, "Added 2 documents to session 's'; 1 refused.\n")
    assert "2026/a-scan.pdf cannot be read: it is a scan" in ran.err
    (folder / "a-scan.pdf").unlink()
    (folder / "note.txt").write_text("Not paid.")
    ran = obsmem("add", "s", "in", "--tag", "year=2026")
    assert (ran.code, ran.out) == (0, "Added 1 document to session 's'; 1 is a new version; 1 unchanged.\n")
    cards = obsmem("documents", "s", "--json", "--tag", "year=2026").json()
    assert [(card["name"], card["version"]) for card in cards] == [("2026/note.txt", 2), ("2026/terms.pdf", 1)]
    assert "The fee is EUR 40. [page 1]" in obsmem("documents", "s", "--cards").out
    assert obsmem("digest", folder / "terms.pdf").out == "[page 1]\nThe fee is EUR 40."


def test_files_of_one_name_do_not_replace_each_other(obsmem, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "report.txt").write_text(f"Report {folder}.")
    obsmem("add", "s", "a", "b/report.txt")
    obsmem("add", "s", "-", "--name", "piped.txt", stdin=b"Piped.")
    names = [card["name"] for card in obsmem("documents", "s", "--json").json()]
    assert names == ["a/report.txt", "b/report.txt", "piped.txt"]
