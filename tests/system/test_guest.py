"""What other tests rely on in a guest."""
from pathlib import Path

import pytest

from support.guest import Guest
from support.guest_cores import QUICK_KERNEL

pytestmark = [pytest.mark.guest, pytest.mark.plain_build]


def test_status_output_and_sparse_files_come_back(tmp_path: Path) -> None:
    guest = Guest("aarch64", tmp_path)
    guest.path("/etc/greeting").write_text("hello\n")
    outcome = guest.run("uname -m; truncate -s 4G big; cat /etc/greeting >>big; exit 3", status=3,
                        kernel_arguments=QUICK_KERNEL)
    assert outcome.output == "aarch64\n"
    assert (outcome.files / "big").stat().st_blocks < 1024
    with (outcome.files / "big").open("rb") as file:
        file.seek(4 << 30)
        assert file.read() == b"hello\n"


def test_guest_that_stops_early_is_a_failure(tmp_path: Path) -> None:
    with pytest.raises(AssertionError, match="stopped before the script ended"):
        Guest("aarch64", tmp_path).run("poweroff -f", status=None, kernel_arguments=QUICK_KERNEL)
