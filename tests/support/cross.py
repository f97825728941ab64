"""corewalk built for another target, against that target's Debian packages."""
import fcntl
from pathlib import Path

from support import guest
from support.commands import need, run
from support.paths import PLAIN_BUILD, ROOT

PACKAGES = ("libdw-dev", "libelf-dev", "libjson-c-dev", "libzstd-dev", "libdeflate-dev",
            "liblzma-dev", "libiberty-dev", "libseccomp-dev", "libarchive-dev",
            "libxxhash-dev", "uthash-dev", "libgcc-s1", "libcmocka-dev", "libcapstone-dev")


def sysroot_of(target: str) -> Path:
    return guest.packages(target, *PACKAGES)


def libraries_in(sysroot: Path, target: str) -> Path:
    return sysroot / "usr/lib" / guest.triple_of(target).replace("i686", "i386")


def cross_build(target: str, *programs: str) -> Path:
    """Makes these programs of the build folder, which it returns. Warnings are errors."""
    compiler, sysroot = f"{guest.triple_of(target)}-gcc", sysroot_of(target)
    need("make", compiler)
    build, libraries = PLAIN_BUILD / f"cross-{target}", libraries_in(sysroot, target)
    # The cross compiler's own libc would come first, and for riscv64 it is an older one.
    include = sysroot / "usr/include"
    own_libc = f"-isystem {include / libraries.name} -isystem {include} -B{libraries}"
    with build.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # libdebuginfod is opened on first use, so only its header is needed, and any will do.
        run("make", "-C", ROOT, f"BUILD={build}", "CFLAGS=-O0 -pipe", "WERROR=1",
            f"CC={compiler} --sysroot={sysroot} {own_libc}", "CPPFLAGS=-idirafter /usr/include",
            f"LDFLAGS=-L{libraries} -Wl,-rpath-link,{libraries}",
            *(build / name for name in programs),
            env={"MAKEFLAGS": "", "MAKELEVEL": "0", "PKG_CONFIG_SYSROOT_DIR": str(sysroot),
                 "PKG_CONFIG_LIBDIR": str(libraries / "pkgconfig")}, timeout=900)
    return build
