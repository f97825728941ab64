"""The Debian package, built from the source tarball, built from a clone."""
from pathlib import Path

import pytest

from support.commands import need, run
from support.guest_cores import QUICK_KERNEL_FOR_MANY_PROCESSES
from support.handler import guest_with_handler
from support.installed import check_installation, make
from support.paths import ROOT

pytestmark = [pytest.mark.package, pytest.mark.plain_build, pytest.mark.xdist_group("package")]


@pytest.fixture(scope="module")
def package(tmp_path_factory: pytest.TempPathFactory) -> Path:
    need("git", "dpkg-buildpackage", "dh")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    clone = tmp_path_factory.mktemp("package") / "corewalk"
    run("git", "clone", "-q", ROOT.as_uri(), clone)
    # The least optimization under which _FORTIFY_SOURCE works halves the time.
    make(clone, "deb", "DEB_CFLAGS_APPEND=-Og -g1")
    return next((clone / "build").glob("corewalk_*.deb"))


def test_lintian_finds_no_errors(package: Path) -> None:
    need("lintian")
    run("lintian", "--fail-on", "error", package, timeout=600)


def test_the_package_works_and_is_complete(package: Path, tmp_path: Path) -> None:
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package, root)
    check_installation(root, tmp_path)
    for path in ("usr/share/man/man1/corewalk.1.gz", "usr/share/man/man5/corewalk.conf.5.gz",
                 "usr/share/bash-completion/completions/corewalk",
                 "usr/share/zsh/vendor-completions/_corewalk"):
        assert (root / path).exists()
    assert (root / "DEBIAN/conffiles").read_text() == "/etc/corewalk.conf\n"


def test_the_tarball_installs_and_shows_the_demo(package: Path, tmp_path: Path) -> None:
    (tree,) = package.parent.glob("deb/corewalk-[0-9]*")  # which the package was compiled in
    assert '"Harbour Hotel"' in make(tree, "demo").stdout
    make(tree, "install", f"DESTDIR={tmp_path / 'root'}")
    moved = tree.rename(tree.with_name("moved"))
    try:
        check_installation(tmp_path / "root", tmp_path)
    finally:
        moved.rename(tree)


@pytest.mark.guest
def test_removing_the_package_undoes_install(package: Path, tmp_path: Path) -> None:
    """The package's own programs and scripts, in a guest. The shell functions are stand-ins."""
    machine = guest_with_handler("x86_64", tmp_path)
    run("dpkg-deb", "--raw-extract", package, tmp_path / "package")
    machine.add(tmp_path / "package", "/")
    machine.run("""
        set -ex
        PATH=/usr/bin:$PATH
        pattern() { cat /proc/sys/kernel/core_pattern; }
        adduser() { echo "$*" >added; }
        echo /var/crash/before >/proc/sys/kernel/core_pattern
        (set -- configure; . /DEBIAN/postinst)
        grep -- '--system .* corewalk$' added
        [ "$(pattern)" = /var/crash/before ]
        /DEBIAN/prerm remove
        [ "$(pattern)" = /var/crash/before ]
        corewalk install
        /DEBIAN/prerm upgrade
        pattern | grep '^|/usr/libexec/corewalk/corewalk-collector '
        /DEBIAN/prerm remove
        [ "$(pattern)" = /var/crash/before ]
        /opt/corewalk/bin/corewalk install
        /DEBIAN/prerm remove
        pattern | grep '^|/opt/corewalk/'
        corewalk install
        rm /etc/sysctl.d/zz-corewalk.conf
        (ischroot() { true; }; set -- remove; . /DEBIAN/prerm)
        pattern | grep '^|/usr/libexec/corewalk/'
        (ischroot() { false; }; set -- remove; . /DEBIAN/prerm)
        [ "$(pattern)" = core ]
    """, kernel_arguments=QUICK_KERNEL_FOR_MANY_PROCESSES)
