import pytest

from obsmem_streams import tokens
from tests.server.serving import serving


@pytest.mark.parametrize("is_remote", [False, True])
def test_tokens_are_added_listed_and_revoked(obsmem, monkeypatch, is_remote):
    monkeypatch.setattr(tokens, "TRUST_SECONDS", 0)
    monkeypatch.setenv("OBSMEM_API_TOKEN", "admin")
    with serving() as server:
        place = ["--url", server.url] * is_remote

        def as_holder(token):
            with monkeypatch.context() as patch:
                patch.setenv("OBSMEM_API_TOKEN", token)
                return obsmem("stats", "--url", server.url)

        added = obsmem(
            "token", "add", "acme", "--sessions", "acme/*", "--read-only", "--requests-per-minute=60", *place
        )
        assert as_holder(added.out).code == 0
        listed = obsmem("token", "list", *place).out
        assert listed.splitlines()[1].split() == ["acme", "acme/*", "read-only", "60", "-"]
        for arguments, cause in [
            (["add", "ACME", "--sessions", "*"], "already"),
            (["add", "../x", "--sessions", "*"], "name:"),
            (["add", "x", "--sessions", ""], "sessions:"),
            (["revoke", "../obsmem"], "no token"),
        ]:
            ran = obsmem("token", *arguments, *place)
            assert (ran.code, cause in ran.err) == (1, True), ran.err
        assert obsmem("token", "revoke", "acme", *place).out == "Revoked acme.\n"
        assert "revoked" in as_holder(added.out).err
        assert obsmem("token", "list", "--json", *place).json() == []
