"""A pytest plugin: in CI a test that skips has failed, unless its reason is one of those here."""
import enum
import os
import platform
from collections.abc import Generator
from typing import Any, NoReturn

import pytest


class Unavoidable(enum.Enum):
    """What no installation can provide. The tests may change neither the kernel nor a sysctl."""
    NO_KERNEL_CORES = "this machine's core_pattern or core size limit gives tests no kernel cores"
    NO_NAMESPACES = "this machine's kernel lets tests create no namespace"
    ONE_PROCESSOR = "this machine has only one processor"
    NOT_X86_64 = "the test's program is written for an x86_64 host"


def skip_unavoidably(reason: Unavoidable) -> NoReturn:
    pytest.skip(reason.value)


on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason=Unavoidable.NOT_X86_64.value)


def fail_if_skipped_in_ci(report: Any) -> None:
    if not report.skipped or not os.environ.get("CI"):
        return
    # pytest reports an expected failure as skipped too, and counts none that has this attribute.
    reason = vars(report).pop("wasxfail", None)
    if reason is None:
        reason = report.longrepr[2].removeprefix("Skipped: ")
    if reason not in {each.value for each in Unavoidable}:
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    fail_if_skipped_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    fail_if_skipped_in_ci((yield).get_result())
