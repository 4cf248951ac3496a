import subprocess
import sys
from pathlib import Path


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(serve, tmp_path):
    http = serve(api_token="token")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{http.url}/openapi.json"),
        *("--header", "Authorization: Bearer token", "--seed", "1", "--max-examples", "8", "--phases", "fuzzing"),
        *("--checks", "not_a_server_error,content_type_conformance,response_schema_conformance,ignored_auth"),
        *("--exclude-path", "/v1/changes"),  # It never ends.
        *("--exclude-path", "/v1/import"),  # Schemathesis cannot write gzip.
        *("--suppress-health-check", "all", "--generation-database", "none"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    assert http.get("/v1/sessions", headers={"Authorization": "Bearer token"}).json(), (
        "no request got as far as a write"
    )
