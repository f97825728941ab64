"""Files from a real debuginfod on loopback, and servers that are down, silent or wrong."""
import contextlib
import os
import pty
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.crashes import crash
from support.debuginfod_servers import Server, serving
from support.module_cases import (assert_complete, build_id, build_whole, build_with_library,
                                  message, module, place, split_off)
from support.paths import BUILD, COREWALK
from support.reports import Json, functions, parse_report, report, warning_codes
from support.skips import Unavoidable, skip_unavoidably

pytestmark = pytest.mark.xdist_group("modules_debuginfod")


@pytest.fixture(scope="module")
def case(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A core whose stripped files and their debug files are only in served/."""
    need("debuginfod-find")  # it brings libdebuginfod
    directory = tmp_path_factory.mktemp("debuginfod")
    crash(build_with_library(directory / "bin")).rename(directory / "core")
    served = (directory / "bin").rename(directory / "served")
    for name in ("prog", "libpay.so"):
        split_off(served / name, served / f"{name}.debug")
    return directory


def settings(url: str, downloads: Path) -> dict[str, str]:
    return {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(downloads), "no_proxy": "*"}


@contextlib.contextmanager
def bound_socket() -> Iterator[tuple[socket.socket, str]]:
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        yield server, f"http://127.0.0.1:{server.getsockname()[1]}"


@contextlib.contextmanager
def real_server(directory: Path) -> Iterator[list[Argument]]:
    """debuginfod listens on every interface, so it gets a network that has only loopback.

    Yields the words that run a command in that network.
    """
    need("debuginfod", "unshare", "nsenter", "ip")
    if run("unshare", "-rn", "ip", "link", "set", "lo", "up", status=None).returncode:
        skip_unavoidably(Unavoidable.NO_NAMESPACES)
    script = 'ip link set lo up && echo && exec debuginfod -p 8002 -d :memory: -c 1 -F "$0"'
    with subprocess.Popen(["unshare", "-rn", "sh", "-c", script, str(directory)],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout and server.stdout.readline()
            yield ["nsenter", "-t", str(server.pid), "-U", "-n", "--preserve-credentials"]
        finally:
            server.kill()


def test_executables_and_debug_files_are_downloaded(case: Path, tmp_path: Path) -> None:
    with real_server(case / "served") as inside:
        # The server answers before it has finished reading the directory.
        for attempt in range(300):
            result = run(*inside, COREWALK, "--json", case / "core",
                         env=settings("http://127.0.0.1:8002", tmp_path / str(attempt)))
            analysis = parse_report(result.stdout)
            if all(module(analysis, name).get("symbols") == "dwarf" and
                   module(analysis, name)["status"] == "matched" for name in ("prog", "libpay.so")):
                break
            time.sleep(0.1)
    assert_complete(analysis)
    assert (analysis["warnings"], result.stderr) == ([], "")


def test_nothing_is_loaded_without_the_variable(case: Path) -> None:
    trace = corewalk(case / "core", env={"LD_DEBUG": "files"}).stderr
    assert "libdw" in trace and "libdebuginfod" not in trace


def test_a_server_that_is_down(case: Path, tmp_path: Path) -> None:
    with bound_socket() as (_, url):
        analysis = report(case / "core", env=settings(url, tmp_path))
    assert warning_codes(analysis).count("debuginfod_failed") == 1
    assert "connect" in message(analysis, "debuginfod_failed")


def test_a_silent_server_is_waited_for_once_with_progress(case: Path, tmp_path: Path) -> None:
    screen, terminal = pty.openpty()
    with bound_socket() as (server, url):
        server.listen(16)
        result = subprocess.run(
            [COREWALK, "--json", case / "core"], stdout=subprocess.PIPE, stderr=terminal, text=True,
            env={**os.environ, **settings(url, tmp_path), "DEBUGINFOD_TIMEOUT": "1",
                 "TERM": "xterm"}, timeout=60, check=True)
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()
    os.close(terminal)
    assert b"downloading libpay.so" in os.read(screen, 4096)
    os.close(screen)
    assert "no answer in time" in message(parse_report(result.stdout), "debuginfod_failed")


def test_a_wrong_download_is_not_used(case: Path, tmp_path: Path) -> None:
    rebuilt = build_whole(tmp_path / "rebuilt", "-DREBUILT")
    served = tmp_path / "server" / "buildid" / build_id(case / "served" / "prog")
    for kind in ("executable", "debuginfo"):
        shutil.copy(rebuilt, place(served / kind))
    analysis = report(case / "core",
                      env=settings(f"file://{tmp_path}/server", tmp_path / "downloads"))
    assert list((tmp_path / "downloads").glob(f"{served.name}/executable"))
    assert module(analysis, "prog")["status"] == "missing"
    assert "wrong_layout" not in functions(analysis)


@pytest.fixture
def files(case: Path) -> dict[str, bytes]:
    return {f"{build_id(case / 'served' / name)}/{kind}": (case / "served" / file).read_bytes()
            for name in ("prog", "libpay.so")
            for kind, file in (("executable", name), ("debuginfo", f"{name}.debug"))}


def ask(case: Path, downloads: Path, *servers: Server, **variables: str) -> Json:
    urls = " ".join(server.url.replace("//", "//user:secret@") for server in servers)
    analysis = report(case / "core", timeout=30,
                      env={**settings(urls, downloads), "DEBUGINFOD_TIMEOUT": "1", **variables})
    assert "secret" not in str(analysis) and "set DEBUGINFOD_URLS" not in str(analysis)
    return analysis


def host(server: Server) -> str:
    return server.url.removeprefix("http://")


def test_a_hung_server_disables_only_itself(case: Path, files: dict[str, bytes],
                                            tmp_path: Path) -> None:
    del files[f"{build_id(case / 'served/libpay.so')}/executable"]  # the first request
    with serving(Server(delay=60)) as hung, serving(Server(files)) as good:
        analysis = ask(case, tmp_path, hung, good)
    assert module(analysis, "prog")["symbols"] == "dwarf"
    assert len(set(hung.requests)) == 1 and warning_codes(analysis).count("debuginfod_failed") == 1
    assert f"{host(hung)} gave no answer" in message(analysis, "debuginfod_failed")


def test_another_server_is_asked_after_a_stalled_download(case: Path, files: dict[str, bytes],
                                                          tmp_path: Path) -> None:
    with serving(Server(files, stalls=True)) as bad, serving(Server(files, delay=0.3)) as good:
        analysis = ask(case, tmp_path, good, bad)
    assert_complete(analysis)
    assert warning_codes(analysis) == ["debuginfod_failed"]
    assert host(bad) in message(analysis, "debuginfod_failed")


@pytest.mark.parametrize("limit", ["", "1"])
def test_a_slow_download_ends_only_at_the_time_limit(case: Path, files: dict[str, bytes],
                                                     tmp_path: Path, limit: str) -> None:
    files[f"{build_id(case / 'served/libpay.so')}/executable"] += bytes(200_000)
    with serving(Server(files, bytes_a_second=70_000)) as server:
        analysis = ask(case, tmp_path, server, DEBUGINFOD_MAXTIME=limit)
    assert module(analysis, "libpay.so")["status"] == ("missing" if limit else "matched")
    assert ("DEBUGINFOD_MAXTIME" in message(analysis, "debuginfod_failed")) == bool(limit)


def test_a_refusal_is_named_and_not_remembered(case: Path, files: dict[str, bytes],
                                               tmp_path: Path) -> None:
    (tmp_path / "headers").write_text("Authorization: Bearer 7\n")
    with serving(Server(files, token="Bearer 7")) as private, serving(Server(status=503)) as busy:
        warnings = message(ask(case, tmp_path, private, busy), "debuginfod_failed").splitlines()
        analysis = ask(case, tmp_path, private, busy,
                       DEBUGINFOD_HEADERS_FILE=str(tmp_path / "headers"))
    assert len(warnings) == 2
    assert f"{host(private)} refused access (HTTP 401)" in warnings[0]
    assert f"{host(busy)} failed (HTTP 503)" in warnings[1]
    assert_complete(analysis)


def test_a_plain_absence_is_no_failure_and_is_remembered(case: Path, tmp_path: Path) -> None:
    with serving(Server()) as server:
        for _ in range(2):
            assert "debuginfod_failed" not in warning_codes(ask(case, tmp_path, server))
    assert 0 < len(server.requests) == len(set(server.requests))


def test_sources_are_fetched_without_changing_the_environment(case: Path, tmp_path: Path) -> None:
    sources = {f"{build_id(case / 'served/prog')}/source/src/main.c": b"int main;"}
    with serving(Server(sources)) as server:
        result = run(BUILD / "tools/module_probe", case / "core", "-",
                     *(word for path in ("/src/main.c", "/src/other.c", "main.c")
                       for word in ("source", "prog", path)),
                     env={**settings("", tmp_path), "PROBE_URLS": server.url})
    found, *others = result.stdout.splitlines()
    assert (Path(found).read_text(), others, result.stderr) == ("int main;", ["unknown"] * 2, "")
