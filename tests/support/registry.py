"""Programs from conda-forge and npm, and a loopback server for them to send to."""
import contextlib
import gzip
import http.server
import os
import queue
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.commands import run
from support.goals import require_marker
from support.paths import ROOT

# Read on import, before conftest.py points XDG_CACHE_HOME at a temporary folder.
_CACHE = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", "")}
NO_CLIENT = 77
NO_PROXY = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}


def environment(name: str) -> Path:
    """A line of tests/registry/environments.txt, installed: see bin/ or node_modules/ in it."""
    require_marker("registry")
    result = run(ROOT / "tests/registry/install", name, env=_CACHE, status=None, timeout=900)
    if result.returncode == NO_CLIENT:
        pytest.skip(result.stderr.strip())
    assert result.returncode == 0, result.stderr
    return Path(result.stdout.strip())


@contextlib.contextmanager
def receiver() -> Iterator[tuple[str, queue.Queue[tuple[str, bytes]]]]:
    """Its host and port, and the path and body of each POST that it gets."""
    posts: queue.Queue[tuple[str, bytes]] = queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            packed = self.headers["Content-Encoding"] == "gzip"
            posts.put((self.path, gzip.decompress(body) if packed else body))
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", posts
        finally:
            server.shutdown()
