"""Loopback servers that speak debuginfod's protocol, each with a fault of its own."""
import contextlib
import http.server
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Server:
    files: dict[str, bytes] = field(default_factory=dict)  # by what follows /buildid/
    status: int = 0                 # the answer to everything, if set
    token: str = ""                 # without which the answer is 401
    delay: float = 0                # before the answer; a long one is a hung server
    bytes_a_second: int = 0
    stalls: bool = False            # half way through a file
    url: str = ""
    requests: list[str] = field(default_factory=list)


@contextlib.contextmanager
def serving(server: Server) -> Iterator[Server]:
    over = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

        def do_GET(self) -> None:
            server.requests.append(self.path)
            over.wait(server.delay)
            body = server.files.get(self.path.removeprefix("/buildid/"), b"")
            refused = server.token and self.headers["Authorization"] != server.token
            status = server.status or (401 if refused else 200 if body else 404)
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body) if status == 200 else 0))
                self.end_headers()
                if status == 200:
                    self.send(body)

        def send(self, body: bytes) -> None:
            step = server.bytes_a_second // 10 or len(body) // 2 + 1
            for at in range(0, len(body), step):
                self.wfile.write(body[at:at + step])
                over.wait(60 if server.stalls else 0.1 if server.bytes_a_second else 0)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        server.url = f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            over.set()
            listener.shutdown()
