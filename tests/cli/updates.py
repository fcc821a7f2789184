"""Keys and images for the tests of updates. They are made in the current folder."""

import gzip
import json
from pathlib import Path

import pytest
from support import BUILD, ROOT, ibscope


def shipped(name):
    path = BUILD / "share/ibscope" / name
    if not path.exists():
        pytest.skip("tools/firmware has not built the firmware")
    return path


def update(*arguments, **options):
    return ibscope("update", *arguments, **options)


def make_key(name, signer=None):
    """Makes NAME.key, NAME.pub and the image NAME.img."""
    update("keygen", f"{name}.key", "--no-passphrase")
    update("pack", "key", f"{name}.pub", "--key", f"{signer or name}.key", "-o", f"{name}.img")


def pack(kind, payload, version, output, *flags, key="owner.key"):
    signing = ["--key", key] if key else ["--unsigned"]
    update("pack", kind, payload, "--version", version, "-o", output, *signing, *flags)
    return output


def bitstream(name):
    """Unpacks one of tests/bitstreams, and gives its file."""
    packed = ROOT / f"tests/bitstreams/{name}.bit.gz"
    Path(f"{name}.bit").write_bytes(gzip.decompress(packed.read_bytes()))
    return f"{name}.bit"


def firmware(version, *flags, output=None, **options):
    """The real application, with the version of five characters at the start of its name."""
    program = shipped("application.bin").read_bytes()
    Path("program.bin").write_bytes(program.replace(b"application", version.encode() + b"cation"))
    output = output or f"firmware-{version}.img"
    return pack("firmware", "program.bin", version, output, *flags, **options)


def busengine(version, build, *flags, output=None, **options):
    output = output or f"busengine-{version}.img"
    return pack("busengine", shipped(f"busengine-{build}.sim"), version, output, *flags, **options)


def make_release(version="2.0.0", *more):
    """A maker's release in `release`, and the same for the owner's analyzers in `ours`."""
    update("keygen", "maker.key", "--no-passphrase")
    images = firmware(version, key=None), busengine(version, "small", key=None)
    Path("NEWS").write_text("Faster\n")
    update("release", *images, "NEWS", *more, "--key", "maker.key", "-o", "release")
    update("sign", "release", "--from", "maker.pub", "--key", "owner.key", "-o", "ours")


def own_a_board():
    """Makes the owner's key, and the file `flash` of a board that has it."""
    shipped("boot.hex")
    make_key("owner")
    update("install", "owner.img", "--flash", "flash", "--hold-button")


def summary(status):
    """From the JSON of `update status`: how the code's name starts, the versions and a capacity."""
    state = json.loads(status)
    versions = [state[kind]["running"]["version"] for kind in ("firmware", "busengine")]
    return state["program"][:5], *versions, state["capacity"]["states"]
