"""Programs from conda-forge and npm, and a loopback server for them to send to."""
import contextlib
import gzip
import http.server
import os
import queue
import threading
from collections.abc import Iterator
from pathlib import Path

from support.commands import need, run
from support.paths import ROOT

# Read on import, before conftest.py points XDG_CACHE_HOME at a temporary folder.
_CACHE = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", "")}
NO_PROXY = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}


def install(registry: str, name: str, *packages: str) -> Path:
    need({"conda": "micromamba", "npm": "npm"}[registry])
    result = run(ROOT / "tests/registry/install", registry, name, *packages, env=_CACHE,
                 timeout=600)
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
