"""Unpacks Debian packages into a cache. Installing a kernel would change what the host boots."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ibscope/packages"


class GuestError(Exception):
    """The guest could not be started, or broke down."""


@dataclass(frozen=True)
class Kernel:
    release: str
    root: Path  # Holds boot/ and lib/modules/

    @property
    def image(self) -> Path:
        return self.root / f"boot/vmlinuz-{self.release}"


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise GuestError(f"{' '.join(map(str, command))} failed:\n{done.stderr.rstrip()}")
    return done.stdout


def unpacked(package: str, kernel_release: str | None = None) -> Path:
    place = CACHE / package
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if place.exists():
            return place
        print(f"== Unpacking {package} in {CACHE}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            scratch = Path(name)
            try:
                output_of("apt-get", "download", package, folder=scratch)
            except GuestError as error:
                raise GuestError(
                    f"{error}\nRun apt-get update, and upgrade the linux-headers packages."
                ) from None
            tree = scratch / "tree"
            output_of("dpkg-deb", "--extract", next(scratch.glob("*.deb")), tree)
            if kernel_release:
                if not (tree / "lib").exists():
                    (tree / "lib").symlink_to("usr/lib")
                output_of(system_program("depmod"), "--basedir", tree, kernel_release)
            tree.rename(place)
    return place


def system_program(name: str) -> str:
    return shutil.which(name, path="/usr/sbin:/sbin") or name


def find_kernel(series: str | None) -> Kernel:
    """The kernel whose headers are installed: Debian's usual one, or a series such as 6.12."""
    headers = f"linux-headers-{series}-amd64" if series else "linux-headers-amd64"
    if series and Path(f"/lib/modules/{series}/build").exists():
        release = series
    else:
        query = ["dpkg-query", "--show", "--showformat=${Depends}", headers]
        depends = subprocess.run(query, capture_output=True, text=True).stdout
        found = re.search(r"linux-headers-(\S+)", depends)
        if not found:
            raise GuestError(f"the module needs the kernel's headers: install {headers}")
        release = found[1]
    installed = Kernel(release, Path("/"))
    if os.access(installed.image, os.R_OK):
        return installed
    return Kernel(release, unpacked(f"linux-image-{release}", release))
