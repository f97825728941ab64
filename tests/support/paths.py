"""Where the checkout and the build under test are."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
PLAIN_BUILD = Path(os.environ.get("COREWALK_BUILD", ROOT / "build"))
BUILD = Path(os.environ.get("COREWALK_SANITIZED", PLAIN_BUILD))
COREWALK = BUILD / "corewalk"
