"""The base of the scripted servers."""

import threading


class Loopback:
    """Serves on a free port of this machine for the length of a `with` block."""

    def __init__(self, server_class, handler):
        self._server = server_class(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
