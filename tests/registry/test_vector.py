"""The fleet recipe's Vector configuration, under a real Vector."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.crashes import build, crash
from support.paths import ROOT
from support.registry import NO_PROXY, install, receiver

pytestmark = [pytest.mark.registry, pytest.mark.xdist_group("vector")]

# From version 1 on, the name belongs to a Python library for geometry.
LOG_SHIPPER = "vector>=0.34,<1"
DEFAULT_LINE_LIMIT = 102400


@pytest.fixture(scope="module")
def vector() -> Path:
    if installed := shutil.which("vector"):
        return Path(installed)
    need("micromamba")
    offer = run("micromamba", "search", "--override-channels", "-c", "conda-forge", LOG_SHIPPER,
                status=None)
    if "No entries matching" in offer.stdout + offer.stderr:
        pytest.skip(f"Vector is not installed, and conda-forge offers no {LOG_SHIPPER} here")
    return install("conda", "vector", LOG_SHIPPER) / "bin/vector"


def configure(directory: Path, sink: str, address: str = "127.0.0.1:9") -> list[Path]:
    """The shipped files, with this test's folder and loopback in place of the examples."""
    changes = {"/var/log": str(directory), "/var/lib/vector": str(directory),
               "https://crashes.example.com": f"http://{address}",
               "https://elasticsearch.example.com:9200": f"http://{address}",
               "kafka.example.com:9092": address}
    paths = [directory / "vector.yaml", directory / f"vector-{sink}.yaml"]
    for path in paths:
        text = (ROOT / "docs/examples" / path.name).read_text()
        for example, ours in changes.items():
            text = text.replace(example, ours)
        assert "example.com" not in text
        path.write_text(text)
    return paths


@pytest.mark.parametrize("sink", ["http", "kafka", "elasticsearch"])
def test_the_configuration_is_valid(vector: Path, tmp_path: Path, sink: str) -> None:
    run(vector, "validate", "--no-environment", *configure(tmp_path, sink))


def test_long_reports_arrive_across_a_rotation(vector: Path, tmp_path: Path) -> None:
    shapes = build(tmp_path, "report_shapes.c", "-O0", "-pthread")
    lines = [corewalk("--json", "--no-fold", crash(shapes, "descend", depth)).stdout
             for depth in ("2000", "1", "2", "3000")]
    assert len(lines[0]) > DEFAULT_LINE_LIMIT
    log = tmp_path / "corewalk.jsonl"
    log.write_text(lines[0])
    arrived: list[bytes] = []
    with receiver() as (address, posts):
        files = [f"--config={path}" for path in configure(tmp_path, "http", address)]
        with subprocess.Popen([str(vector), *files], env={**os.environ, **NO_PROXY}) as process:
            try:
                arrived += posts.get(timeout=60)[1].splitlines()
                with log.open("a") as stream:
                    stream.write(lines[1])
                log.rename(f"{log}.1")
                log.write_text(lines[2] + lines[3])
                while len(arrived) < len(lines):
                    arrived += posts.get(timeout=60)[1].splitlines()
            finally:
                process.kill()
    assert (sorted(json.dumps(json.loads(line), sort_keys=True) for line in arrived)
            == sorted(json.dumps(json.loads(line), sort_keys=True) for line in lines))
