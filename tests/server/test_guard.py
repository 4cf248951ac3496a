import re

import pytest

from obsmem import InvalidRequest, Memory, ObsmemError
from obsmem.server.run import open_server
from obsmem_streams.settings import load_settings

EVENT = {"session": "s", "role": "user", "content": "private"}
BEARER = {"Authorization": "Bearer right"}


def test_a_token_guards_every_route_that_holds_data(serve):
    http = serve(api_token="right\n")
    paths = http.get("/openapi.json").json()["paths"]
    routes = [(method, re.sub(r"\{\w+\}", "s", path)) for path in paths for method in paths[path]]
    routes += [("get", "/inspector/original?session=s&entry=1")]
    open_paths = {
        path
        for method, path in routes
        for given in ("", "Bearer", "Bearer wrong", "Bearer righ", "Basic right", "Bearer é")
        if http.request(method, path, json=EVENT, headers={b"Authorization": given.encode()}).status_code != 401
    }
    assert open_paths == {"/healthz", "/readyz"}
    assert http.get("/v1/sessions", headers=BEARER).json() == []
    assert http.post("/v1/events", json=EVENT, headers=BEARER | {"Host": "memory.example"}).status_code == 200


def test_memory_sends_the_token_and_names_a_wrong_one(serve):
    http = serve(api_token="ríght")
    with Memory(url=http.url, api_token="ríght") as memory:
        assert memory.sessions() == []
    with Memory(url=http.url, api_token="wrong") as memory, pytest.raises(ObsmemError, match="OBSMEM_API_TOKEN"):
        memory.sessions()


def test_other_sites_can_neither_read_nor_write(http):
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "localhost.other.example:8000"},
    ]:
        for method, path in [("POST", "/v1/events"), ("OPTIONS", "/v1/events"), ("GET", "/v1/sessions")]:
            response = http.request(method, path, json=EVENT, headers=headers)
            assert response.status_code == 403, headers
            assert "access-control-allow-origin" not in response.headers
    for headers in [{"Origin": http.url}, {"Sec-Fetch-Site": "none"}, {"Host": "LocalHost:1"}, {"Host": "[::1]:80"}]:
        assert http.get("/v1/sessions", headers=headers).json() == []
    assert http.get("/docs").status_code == http.get("/redoc").status_code == 404


@pytest.mark.parametrize("token", [None, "", " "])
def test_an_address_that_others_reach_needs_a_token(token):
    settings = load_settings(api_token=token)
    with pytest.raises(InvalidRequest, match="OBSMEM_API_TOKEN"), open_server(settings, "0.0.0.0", 0):
        pass


def test_a_port_in_use_is_named(http):
    port = http.base_url.port
    with pytest.raises(InvalidRequest, match=f"port {port}"), open_server(load_settings(), "127.0.0.1", port):
        pass
