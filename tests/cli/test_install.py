"""What `cmake --install` gives a host developer, after it has been moved."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, decode, ibscope, tshark, vm
from updates import bitstream, shipped

EXAMPLE = ROOT / "examples/capture"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", Path(PROGRAM).parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def flags(prefix, package):
    environment = os.environ | {"PKG_CONFIG_PATH": str(next(prefix.glob("**/pkgconfig")))}
    return run("pkg-config", "--cflags", "--libs", package, env=environment).split()


def test_the_c_example_builds_both_ways_and_captures(prefix, tmp_path):
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run("cc", *strict, EXAMPLE / "capture.c", "-o", tmp_path / "plain", *flags(prefix, "ibscope"))
    run("cmake", "-G", "Ninja", "-S", EXAMPLE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    ibscope("generate", "--count", 100, "-o", tmp_path / "in")
    script = f"""
        for name in plain capture; do ./$name /dev/ibscope0 '3 times ack' $name.pcapng; done
        ./plain /dev/ibscope0 akc no 2>&1

        # The udev rule, tried by udev itself.
        mkdir -p /run/udev/rules.d && cp '{prefix}'/lib/udev/rules.d/* /run/udev/rules.d
        echo ibscope:x:4242: >/run/group && mount --bind /run/group /etc/group
        udevadm test /sys/class/ibscope/ibscope0 >/dev/null 2>&1
        stat -L -c '%g %a' /dev/ibscope/by-slot/0000:00:10.0
    """
    lines = vm("--replay", "in", input=script, cwd=tmp_path).stdout.splitlines()
    assert lines[:2] == ["triggered on 30 bytes"] * 2
    assert "unknown name 'akc'" in lines[2] and lines[-1] == "4242 660"
    for name in ("plain.pcapng", "capture.pcapng"):
        assert tshark(tmp_path / name, "frame.len") == tshark(tmp_path / "in", "frame.len")


def test_the_cxx_library_builds_both_ways(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <ibscope/device/kernel.hpp>\n"
        "#include <ibscope/error.hpp>\n"
        'int main() try { ibscope::device::open_kernel_device("/dev/null"); return 1; }\n'
        "catch (const ibscope::IoError&) { return 0; }\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(user CXX)\nfind_package(ibscope REQUIRED)\n"
        "add_executable(user main.cpp)\ntarget_link_libraries(user ibscope::ibscope)\n"
    )
    run("c++", "-std=c++20", "main.cpp", *flags(prefix, "ibscope++"), cwd=tmp_path)
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "a.out")
    run(tmp_path / "build/user")


def test_the_shared_library_exports_what_its_header_declares(prefix):
    symbols = run("nm", "-D", "--defined-only", next(prefix.glob("**/libibscope.so.1")))
    functions = [
        line.split()[2].split("@")[0] for line in symbols.splitlines() if " A " not in line
    ]
    header = (prefix / "include/ibscope/ibscope.h").read_text()
    assert len(functions) >= 14 and all(f" {name}(" in header for name in functions)


def test_dkms_builds_the_installed_tree(prefix, tmp_path):
    # DKMS makes a signing key for the machine, so it gets a /var/lib/dkms of its own.
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"]).returncode != 0:
        pytest.skip("there are no user namespaces")
    version = ibscope("--version").stdout.split()[1]
    release = max(path.parent.name for path in Path("/lib/modules").glob("*/build"))
    build = f"/usr/sbin/dkms build ibscope/{version} -k {release} --sourcetree '{prefix}/src'"
    run(*private, "sh", "-c", f"mount --bind '{tmp_path}' /var/lib/dkms && {build}")
    module = next(tmp_path.glob("**/module/ibscope.ko*"))
    assert "pci:v00001234d00001B5C" in run("/sbin/modinfo", module)


def test_man_pages_have_every_option_and_no_warning(prefix):
    pages = sorted(prefix.glob("share/man/man1/*.1"))
    assert {"ibscope.1", "ibscope-record.1", "ibscope-update.1"} <= {page.name for page in pages}
    for page in pages:
        command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n", page]
        shown = subprocess.run(command, capture_output=True, text=True, check=True)
        assert shown.stderr == ""
        options = re.findall(r"--[a-z-]+", ibscope(*page.stem.split("-")[1:], "--help").stdout)
        assert options and all(option in shown.stdout for option in options), page


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("re", ["record", "report"]),
        ("report t", ["timing"]),
        ("record --device sim --se", ["--segments", "--seed"]),
        ("record --from", []),
        ("decode tr", []),
    ],
)
def test_bash_completes(prefix, line, offered):
    script = f"""
        source '{prefix}/share/bash-completion/completions/ibscope'
        COMP_WORDS=(ibscope {line}) COMP_CWORD={len(line.split())}
        _ibscope '{prefix}/bin/ibscope'
        echo "${{COMPREPLY[@]}}"
    """
    assert run("bash", "-c", script).split() == offered


def test_a_release_has_debian_packages_whose_examples_run_on_sim_the_driver_and_usb(tmp_path):
    shipped("application.bin")
    ibscope("update", "keygen", "maker.key")
    run(
        ROOT / "tools/release",
        "--key",
        "maker.key",
        "--busengine",
        bitstream("small"),
        "-o",
        "release",
    )
    manifest = json.loads(Path("release/ibscope-manifest.json").read_text())
    version = ibscope("--version").stdout.split()[1]
    assert [image["version"] for image in manifest["images"]] == ["1.2.3", version]
    assert Path(f"release/firmware-{version}.cab").exists()
    assert len(manifest["files"]) == 8 and Path("release/CHANGELOG.md").exists()

    packages = {path.name.split("_")[0]: path for path in tmp_path.glob("release/*.deb")}
    assert set(packages) == {
        "ibscope",
        "libibscope1",
        "libibscope-dev",
        "ibscope-dkms",
        "ibscope-vm",
        "python3-ibscope",
    }
    assert "libsystemc" in run("dpkg-deb", "-f", packages["ibscope"], "Depends")
    for package in packages.values():
        run("dpkg-deb", "-x", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert list(usr.glob("src/ibscope-*/dkms.conf")) and list(usr.glob("share/man/man1/ibscope.1*"))
    assert (usr / "share/fwupd/quirks.d/ibscope.quirk").exists()
    run(usr / "bin/ibscope", "generate", "--count", "50", "-o", "in", cwd=tmp_path)
    run(usr / "bin/ibscope", "record", "--replay", "in", "-o", "out", cwd=tmp_path)
    assert tshark(tmp_path / "out", "frame.len") == tshark(tmp_path / "in", "frame.len")
    run("cc", EXAMPLE / "watch.c", "-o", "watch", *flags(usr, "ibscope"))

    script = f"""
        for device in sim:in /dev/ibscope0 usb; do
            ./watch ack 40 $device | cut -d ' ' -f 2-
            /usr/bin/python3 '{usr}/share/doc/ibscope/examples/python/count.py' $device 40
        done
    """
    environment = os.environ | {"PYTHONPATH": str(usr / "lib/python3/dist-packages")}
    guest = "--replay", "in", "--usb", "--cards", 1
    lines = vm(
        *guest, program=usr / "bin/ibscope-vm", input=script, env=environment
    ).stdout.splitlines()
    own = lines[: len(lines) // 3]
    psns = [psn for (psn,) in decode("in", "bth.psn", where="ack and frame.number <= 40")]
    assert lines == own * 3 and own[-1].startswith("QP ")
    assert [line.split()[-1] for line in own if "PSN" in line] == psns != []

    # The wheel has the same package, and uses the system's library.
    run("/usr/bin/python3", "-m", "zipfile", "-e", next(tmp_path.glob("release/*.whl")), "wheel")
    assert Path("wheel/ibscope/py.typed").exists()
    environment |= {
        "PYTHONPATH": "wheel",
        "LD_LIBRARY_PATH": str(next(usr.glob("**/libibscope.so.1")).parent),
        "PATH": f"{usr}/bin:/usr/bin",
    }
    example = usr / "share/doc/ibscope/examples/python/test_link.py"
    assert "3 passed" in run("pytest-3", "-p", "no:cacheprovider", example, env=environment)
