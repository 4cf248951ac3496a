from tests.chaos.run import SHORT, run


def test_nothing_is_lost_under_faults(java, tmp_path):
    findings, figures = run(SHORT, 1, tmp_path)
    assert findings == []
    for exercised in ("blocks by the model", "reflections", "archived bodies", "bad records", "live readings"):
        assert figures[exercised], exercised
    assert figures["entries erased"]
    assert figures["context records after compaction"] < figures["context records before compaction"] / 2
