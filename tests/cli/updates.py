"""Keys and images for the tests of updates. They are made in the current folder."""

import json
from pathlib import Path

import pytest
from support import BUILD, ibscope


def shipped(name):
    path = BUILD / "share/ibscope" / name
    if not path.exists():
        pytest.skip("tools/firmware has not built the firmware")
    return path


def update(*arguments, **options):
    return ibscope("update", *arguments, **options)


def make_key(name, signer=None):
    """Makes NAME.key, NAME.pub and the image NAME.img."""
    update("keygen", f"{name}.key")
    update("pack", "key", f"{name}.pub", "--key", f"{signer or name}.key", "-o", f"{name}.img")


def pack(kind, payload, version, output, *flags, key="owner.key"):
    signing = ["--key", key] if key else ["--unsigned"]
    update("pack", kind, payload, "--version", version, "-o", output, *signing, *flags)
    return output


def firmware(version, *flags, output=None, **options):
    """The real application, changed so that it calls itself by the version, of five characters."""
    program = shipped("application.bin").read_bytes()
    start = program.index(b"application ") + len(b"application ")
    Path("program.bin").write_bytes(program[:start] + version.encode() + program[start + 5 :])
    output = output or f"firmware-{version}.img"
    return pack("firmware", "program.bin", version, output, *flags, **options)


def busengine(version, build, *flags, output=None):
    output = output or f"busengine-{version}.img"
    return pack("busengine", shipped(f"busengine-{build}.sim"), version, output, *flags)


def own_a_board():
    """Makes the owner's key, and the file `flash` of a board that has it."""
    shipped("boot.hex")
    make_key("owner")
    update("install", "owner.img", "--flash", "flash", "--hold-button")


def summary(status):
    """From the JSON of `update status`: what the code calls itself, the versions and a capacity."""
    state = json.loads(status)
    versions = [state[kind]["running"]["version"] for kind in ("firmware", "busengine")]
    return state["program"].split()[1], *versions, state["capacity"]["states"]
