"""A real OpenSearch server, which `scripts/install-opensearch` installs. For tests and benchmarks."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.cluster import ROOT, free_ports, wait_for

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
PREFIX = Path("/opt/obsmem-opensearch") if IS_ROOT else ROOT / ".opensearch"
HOME = PREFIX / "libexec/opensearch"


class OpenSearchServer:
    def __enter__(self):
        self._folder = folder = Path(tempfile.mkdtemp(prefix="obsmem-opensearch-"))
        shutil.copytree(HOME / "config", folder / "config")
        options = (folder / "config/jvm.options").read_text()
        (folder / "config/jvm.options").write_text(options.replace("logs/", f"{folder}/"))
        for path in (folder, *folder.rglob("*")) if IS_ROOT else ():
            shutil.chown(path, "nobody")
        port, transport = free_ports(2)
        self.url = f"http://127.0.0.1:{port}"
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": transport,
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(PREFIX / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": str(folder),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        command = [HOME / "bin/opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        with (folder / "output").open("w") as output:
            user = "nobody" if IS_ROOT else None
            self.process = subprocess.Popen(
                command, env=environment, cwd=folder, user=user, stdout=output, stderr=output
            )
        try:
            wait_for(self._is_up, "OpenSearch", 240)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._folder)

    def request(self, method, path, **arguments):
        return httpx2.request(method, f"{self.url}/{path}", trust_env=False, timeout=30, **arguments)

    def _is_up(self):
        assert self.process.poll() is None, (self._folder / "output").read_text()
        with suppress(httpx2.TransportError):
            return self.request("GET", "_cluster/health?wait_for_status=green").is_success
        return False
