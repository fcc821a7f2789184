"""The host library needs nothing but a compiler, CMake, Python and a few small libraries."""

import os
import re
import subprocess

from support import ROOT

PACKAGES = ["icu-uc", "libibmad", "liblz4", "libsodium", "libusb-1.0", "libzstd", "zlib"]
LINKED = {"fmt", "ibmad", "icudata", "icuuc", "lz4", "sodium", "usb-1.0", "z", "zstd"}
THEIR_HEADERS = r"fmt/|unicode/|infiniband/mad\.h|(libusb|lz4frame|sodium|zlib|zstd)\.h"
SYSTEM_HEADERS = r"(arpa|linux|sys)/|\w+intrin\.h|(dlfcn|fcntl|poll|sched|stdint|unistd)\.h|\w+$"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_it_configures_with_all_other_packages_hidden(tmp_path):
    visible = tmp_path / "visible"
    visible.mkdir()
    for name in [*PACKAGES, "libibumad"]:  # libibmad needs that one
        (visible / f"{name}.pc").symlink_to(run("pkg-config", "--path", name).strip())
    libdir = run("pkg-config", "--variable=libdir", "fmt").strip()
    run(
        *("cmake", "-G", "Ninja", "-S", ROOT / "host", "-B", tmp_path / "build"),
        # These find_* commands now search only the folder that has no library and no header.
        f"-DCMAKE_FIND_ROOT_PATH={visible}",
        *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("PACKAGE", "LIBRARY", "INCLUDE")),
        f"-Dfmt_DIR={libdir}/cmake/fmt",
        env=os.environ | {"PKG_CONFIG_LIBDIR": str(visible), "PKG_CONFIG_PATH": ""},
    )
    commands = run("ninja", "-C", tmp_path / "build", "-t", "commands", "ibscope_c")
    (link,) = [line for line in commands.splitlines() if " -shared " in line]
    assert set(re.findall(r"(?: -l| /\S*/lib)([\w-]+(?:\.0)?)", link)) == LINKED


def test_it_includes_no_header_of_another_package():
    included = {
        name
        for path in (ROOT / "host").rglob("*.[ch]*")
        for name in re.findall(r"^#include <(.+)>", path.read_text(), re.MULTILINE)
    }
    assert "sodium.h" in included
    known = re.compile(f"ibscope/|{THEIR_HEADERS}|{SYSTEM_HEADERS}")
    assert {name for name in included if not known.match(name)} == set()
