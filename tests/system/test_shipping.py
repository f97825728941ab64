"""The example settings for rsyslog and logrotate, with those programs and librdkafka's broker."""
import contextlib
import getpass
import grp
import http.server
import json
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from support.commands import Argument, corewalk, need, run
from support.core_image import committed_core
from support.crashes import build, crash
from support.handler import Store
from support.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.plain_build]
EXAMPLES = ROOT / "docs" / "examples"


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextlib.contextmanager
def running(log: Path, *command: Argument) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as output, log.with_suffix(".errors").open("ab") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGCONT)
        process.terminate()
        process.wait(120)


class Index(http.server.HTTPServer):
    """Stands in for Elasticsearch, which neither Debian nor conda-forge has."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Indexing)
        self.documents: list[str] = []
        self.is_down = False
        self.refusals = 0

    def verify_request(self, request: Any, address: Any) -> bool:
        self.refusals += self.is_down
        return not self.is_down


class Indexing(http.server.BaseHTTPRequestHandler):
    server: Index

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"result": "created"}')

    do_HEAD = do_GET

    def do_POST(self) -> None:
        if self.headers["Expect"]:
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        document = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/crashes/_doc":
            self.server.documents.append(document)
        self.do_GET()


def adapted(name: str, folder: Path, changes: dict[str, str]) -> Path:
    text = (EXAMPLES / name).read_text()
    for old, new in {"/var/log/": f"{folder}/", **changes}.items():
        assert old in text
        text = text.replace(old, new)
    (folder / name).write_text(text)
    return folder / name


def test_no_report_is_lost_or_cut(tmp_path: Path) -> None:
    """Across two rotations, one of them during an outage of both receivers."""
    need("rsyslogd", "kcat", "logrotate")
    lines, topic = tmp_path / "corewalk.jsonl", tmp_path / "topic"
    store, index = Store(tmp_path / "store"), Index()
    threading.Thread(target=index.serve_forever, daemon=True).start()
    core = committed_core(tmp_path)[0].read_bytes()
    crowd = crash(build(tmp_path / "crowd", ROOT / "tests/bench/programs/crash.c", "-pthread"),
                  "threads", "2000")
    long_report = corewalk("--json", crowd).stdout
    crowd.unlink()
    assert len(json.loads(long_report)["threads"]) == 2000 and len(long_report) > 2 << 20
    sent: list[str] = []

    def deliver() -> None:
        store.collect(core, f"json_lines = {lines}")
        sent.append(lines.read_text().splitlines()[-1])

    def have_all() -> bool:
        return set(topic.read_text().splitlines()) == set(index.documents) == set(sent)

    rotation = adapted("corewalk.logrotate", tmp_path, {
        "root adm": f"{getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name}"})
    rotate = ("logrotate", "--force", "--state", tmp_path / "rotated", rotation)
    with running(topic, "kcat", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1", "-C", "-uq",
                 "-t", "crashes", "-o", "beginning") as broker:
        wait_until(lambda: "replaced with" in topic.with_suffix(".errors").read_text())
        (address,) = re.findall(r"replaced with (\S+)", topic.with_suffix(".errors").read_text())
        settings = adapted("rsyslog.conf", tmp_path, {
            "kafka.example.com:9092": address, "/var/spool/rsyslog": str(tmp_path),
            "elasticsearch.example.com:9200": f"127.0.0.1:{index.server_port}",
            "global(": f'global(workDirectory="{tmp_path}" '})
        with running(tmp_path / "rsyslog", "rsyslogd", "-n", "-iNONE", "-f", settings):
            deliver()
            wait_until(have_all)
            deliver()
            run(*rotate)
            deliver()
            wait_until(have_all)

            broker.send_signal(signal.SIGSTOP)
            index.is_down = True
            with lines.open("a") as file:
                file.write(long_report)
            sent.append(long_report.rstrip("\n"))
            run(*rotate)
            deliver()
            wait_until(lambda: index.refusals > 2)
            assert not set(topic.read_text().splitlines() + index.documents) & set(sent[-2:])
            deliver()
            broker.send_signal(signal.SIGCONT)
            index.is_down = False
            wait_until(have_all)
    index.shutdown()

    # A report may arrive twice. Triage knows the handler's by their ids.
    groups = corewalk("triage", "--json", "-", input=topic.read_text()).stdout.splitlines()
    assert max(json.loads(group)["count"] for group in groups) == len(sent) - 1
