from obsmem.cli import progress


def test_search_prints_hits_and_shows_its_progress(obsmem, send, monkeypatch):
    send({"content": "The certificate expired.", "source": "pager"}, {"content": "Renew it.", "session": "other"})
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0)
    ran = obsmem("search", "expiring", "certificates")
    assert "user, from pager: The certificate expired.\n" in ran.out
    assert "Indexing [############............] 1 of 2 sessions" in ran.err
    assert [hit["session"] for hit in obsmem("search", "renew", "--json").json()["hits"]] == ["other"]
    missing = obsmem("search", "renew", "--sessions", "prod/*")
    assert (missing.code, missing.out, missing.err) == (0, "", "No hits. No session matches prod/*.\n")
    assert obsmem("search").code == 1


def test_recall_names_an_entry_and_counts_hits(obsmem, send):
    send({"content": '{"a": ["x\\ny", "y"]}', "source": "pager", "time": "2026-03-02T09:00"})
    ran = obsmem("recall", "s", "--entry", 1, "--path", "/a/0", "--lines", 2)
    assert (ran.out, ran.err) == ("y", "== entry 1, user, 2026-03-02 09:00 UTC, from pager ==\n")
    assert obsmem("recall", "s", "--grep", "y", "--summary").out.startswith("1 hit for 'y' in 1 entry.")


def test_an_order_that_is_remembered_is_open_until_it_ends(obsmem):
    assert obsmem("remember", "s", "Do not touch invoices.", "--until", "2h").code == 0
    assert "Do not touch invoices." in obsmem("state", "s").out
    assert [each["kind"] for each in obsmem("state", "s", "--json").json()] == ["order"]
