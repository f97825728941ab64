"""What is costly to make, and the same for every build of corewalk: programs, cores, peers' output.

It is kept in build/shared, for all of pytest's workers and later runs, such as the sanitized one.
"""
import fcntl
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from support.paths import PLAIN_BUILD

# ldconfig rewrites this file whenever a library is upgraded, which outdates every core.
_LIBRARIES = str(Path("/etc/ld.so.cache").stat().st_mtime_ns)


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def made_once(make: Callable[[Path], object], *inputs: Path | str) -> Path:
    """The folder that `make` filled. Callers only read it.

    Each `make` has one folder for each list of inputs. It is made again when one of those that are
    files changes, or the module that defines `make`.
    """
    label = _digest([str(each).encode() for each in (make.__qualname__, *inputs)])
    folder = PLAIN_BUILD / "shared" / f"{make.__module__.split('.')[-1]}-{label}"
    files = [Path(make.__code__.co_filename), *(each for each in inputs if isinstance(each, Path))]
    version = _digest([_LIBRARIES.encode(), *(each.read_bytes() for each in files)])

    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".version").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != version:
            stamp.truncate(0)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            stamp.write(version)
    return folder


def saved(name: str, text: str) -> Path:
    """A generated source as a lasting file, fit to be an input."""
    return made_once(lambda folder: (folder / name).write_text(text), name, text) / name
