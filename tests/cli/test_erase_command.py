def test_erase_asks_for_one_thing_and_says_what_went(obsmem, send):
    send(
        {"content": "My code is 4711.", "source": "memo"}, {"content": "Or 4712.", "source": "memo"}, {"content": "Hi."}
    )
    assert "add --yes" in obsmem("erase", "s", "--entry", 3).err
    assert "either --document or --entry" in obsmem("erase", "s", "--yes").err
    missing = obsmem("erase", "s", "--document", "menu", "--yes")
    assert missing.code == 1 and "no document 'menu'" in missing.err
    assert obsmem("erase", "s", "--document", "memo", "--yes").out.startswith("Erased document 'memo': 2 entries")
    assert obsmem("erase", "s", "--entry", 1, "--yes").out == "Entry 1 was erased already.\n"
    context = obsmem("context", "s").out
    assert "471" not in context and "Hi." in context
