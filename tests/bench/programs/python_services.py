"""Crashes one kind of service, and leaves faulthandler's tracebacks in traceback.txt."""
import asyncio
import ctypes
import faulthandler
import http.server
import importlib
import itertools
import json
import sys
import threading
import time
import urllib.request

CLIENTS, FATAL_REQUEST = 24, 300
served = itertools.count()


def price(order: dict[str, object]) -> bytes:
    if next(served) == FATAL_REQUEST:
        ctypes.string_at(8, 4)
    return json.dumps(order).encode()


def small() -> None:
    while True:
        price({"item": "anchor", "cents": 1250})


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.01)
        body = price({"path": self.path})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)


def threaded() -> None:
    http.server.ThreadingHTTPServer.request_queue_size = CLIENTS
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask() -> None:
        while True:
            opener.open(f"http://127.0.0.1:{server.server_port}/orders").read()
    for _ in range(CLIENTS):
        threading.Thread(target=ask, daemon=True).start()
    server.serve_forever()


async def serve_lines() -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async for line in reader:
            await asyncio.to_thread(time.sleep, 0.005)
            writer.write(price({"line": line.decode()}) + b"\n")

    async def ask(port: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while True:
            writer.write(b"orders\n")
            await reader.readline()
    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    await asyncio.gather(*(ask(server.sockets[0].getsockname()[1]) for _ in range(CLIENTS)))


def with_numpy() -> None:
    numpy = importlib.import_module("numpy")
    window = numpy.lib.stride_tricks.as_strided(numpy.ones(8), shape=(64, 8), strides=(1 << 40, 8))
    numpy.apply_along_axis(lambda row: numpy.sum(row), 1, window)


faulthandler.enable(open("traceback.txt", "w"))
{"small": small, "threaded": threaded, "asyncio": lambda: asyncio.run(serve_lines()),
 "numpy": with_numpy}[sys.argv[1]]()
