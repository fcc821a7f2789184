"""The commands of `ibscope update` that need no device."""

import hashlib
import json
import random
import subprocess
from pathlib import Path

import pytest
from support import ROOT, ibscope
from updates import bitstream, make_key, pack, shipped, update

FORMATS = ROOT / "tests/formats"


@pytest.fixture(autouse=True)
def with_a_key():
    make_key("owner")
    Path("payload").write_bytes(random.Random(1).randbytes(3001))


def test_an_image_carries_its_payload_unchanged_and_others_can_check_it():
    flags = "--board", 7, "--provides", 3, "--needs", 2, "--security-counter", "0x10"
    image = Path(pack("BusEngine", "payload", "v1.20", "a.img", *flags)).read_bytes()
    payload = Path("payload").read_bytes()
    assert image[256:-16] == payload
    facts = json.loads(update("inspect", "a.img", "--json", "--key", "owner.pub").stdout)
    assert facts == {
        **{"kind": "busengine", "format": 1, "board": 7, "version": "1.20.0", "provides": 3},
        **{"needs": 2, "security_counter": 16, "payload_bytes": 3001, "signer": facts["signer"]},
        "payload_sha256": hashlib.sha256(payload).hexdigest(),
    }
    subprocess.run(["dfu-suffix", "--check", "a.img"], check=True)

    ed25519_in_der = bytes.fromhex("302a300506032b6570032100")
    Path("der").write_bytes(ed25519_in_der + bytes.fromhex(facts["signer"]))
    Path("signed").write_bytes(image[:192])
    Path("signature").write_bytes(image[192:256])
    verify = "openssl pkeyutl -verify -pubin -inkey der -rawin -in signed -sigfile signature"
    subprocess.run(verify.split(), check=True)
    make_key("other")
    assert "not signed by" in update("inspect", "a.img", "--key", "other.pub", status=1).stderr


def test_a_damaged_image_is_named_with_its_fault():
    image = Path(pack("firmware", "payload", "1", "a.img")).read_bytes()

    def flipped(at):
        return image[:at] + bytes([image[at] ^ 1]) + image[at + 1 :]

    for contents, fault in [
        (b"", "no update image"),
        (image[:100], "cut off at byte 100"),
        (image[:3000], "cut off at byte 3000 of 3257"),
        (image[:-1], "cut off or altered"),
        (flipped(16), "altered: its header"),
        (flipped(300), "altered: its payload"),
        (flipped(5), "newer ibscope"),
        (image + bytes(5 << 20), "limit"),
    ]:
        Path("bad.img").write_bytes(contents)
        for command in ("inspect", "install"):
            message = update(command, "bad.img", status=2).stderr
            assert "bad.img: " in message and fault in message


def test_pack_refuses_likely_mistakes_and_writes_nothing():
    pack("firmware", "payload", "1", "a.img")
    Path("elf").write_bytes(b"\x7fELF....")
    Path("empty").touch()
    Path("large").write_bytes(bytes(49 << 10))
    signed = "--key owner.key --version 1"
    for words, fault in [
        (f"firmware a.img {signed}", "an image already"),
        (f"firmware elf {signed}", "ELF"),
        (f"firmware empty {signed}", "empty"),
        (f"firmware large {signed}", "48 KiB"),
        (f"busengine owner.key {signed}", "secret key"),
        (f"key owner.pub {signed}", "no version"),
        ("key payload --key owner.key", "not text"),
        ("firmware payload --version 1", "--key FILE or --unsigned"),
        ("firmware payload --key owner.pub --version 1", "public key"),
        ("firmware payload --key owner.key", "does not say its version"),
        (f"busengine payload {signed}", "no bitstream for the board's LFE5UM5G-85F"),
        ("firmware payload --key owner.key --version 1.256", "not a version"),
        ("firmware payload --key owner.key --version 1..2", "not a version"),
    ]:
        assert fault in update("pack", *words.split(), "-o", "out", status=2).stderr
    for output in ("payload", "owner.key", "owner.pub"):
        before = Path(output).read_bytes()
        update("pack", "firmware", "payload", *signed.split(), "-o", output, status=2)
        assert Path(output).read_bytes() == before
    update("pack", "firmware", "payload", *signed.split(), "-o", "out", "--dry-run")
    assert not Path("out").exists()


def test_the_version_is_the_payloads_own_unless_one_is_given():
    release = ibscope("--version").stdout.split()[1]
    for kind, payload, version in [
        ("firmware", shipped("application.bin"), release),
        ("busengine", shipped("busengine-small.sim"), release),
        ("busengine", bitstream("small"), "1.2.3"),
    ]:
        update("pack", kind, payload, "--unsigned", "-o", "a.img")
        assert json.loads(update("inspect", "a.img", "--json").stdout)["version"] == version
    facts = json.loads(
        update("inspect", pack("busengine", "small.bit", "7", "b.img"), "--json").stdout
    )
    assert (facts["version"], facts["user_code"], facts["protocol"]) == (
        "7.0.0",
        0x01020302,
        "infiniband",
    )


def test_a_bitstream_must_be_whole_and_for_the_boards_part():
    pack("busengine", bitstream("uncompressed"), "1", "a.img")
    whole = Path(bitstream("small")).read_bytes()
    frames = whole.index(bytes.fromhex("b89133ee"))

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]

    for contents, fault in [
        (
            Path(bitstream("other-part")).read_bytes(),
            "for an LFE5U-25F, and the board has an LFE5UM5G-85F",
        ),
        (flipped(whole.index(b"\xbd\xb3")), "no preamble"),
        (flipped(frames + 22), f"byte {frames + 22} of the bitstream, the CRC is wrong"),
        (flipped(100_000), "CRC is wrong"),
        (flipped(whole.rindex(bytes.fromhex("01020302"))), "CRC is wrong"),
        (flipped(len(whole) - 100), "CRC is wrong"),
        (whole[:-6], f"byte {len(whole) - 6} of the bitstream, it is cut off"),
        (whole[:frames] + whole[-8:], "0 of the part's 13294 frames"),
    ]:
        Path("bad.bit").write_bytes(contents)
        message = update("pack", "busengine", "bad.bit", "--unsigned", "-o", "out", status=2).stderr
        assert "bad.bit: " in message and fault in message and not Path("out").exists()


def test_keygen_keeps_the_secret_private_and_replaces_nothing():
    assert Path("owner.key").stat().st_mode & 0o077 == 0
    Path("owner.key").rename("moved.key")
    assert "owner.pub: it exists" in update("keygen", "owner.key", status=2).stderr
    update("keygen", "new.key", "--dry-run")
    assert sorted(map(str, Path().glob("*.key"))) == ["moved.key"]


def test_a_key_file_of_the_first_release_may_be_saved_in_many_ways_but_not_mistyped():
    text = (FORMATS / "key-v1.key").read_text().splitlines(keepends=True)[-1]
    image = Path(pack("firmware", "payload", "1", "a.img", key=FORMATS / "key-v1.key")).read_bytes()
    for variant in [
        ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        text.upper().encode("utf-16"),
        f"The lab's key\n\n\t{text[:50]}\n  {text[50:]}\nKeep it safe".encode(),
    ]:
        Path("variant").write_bytes(variant)
        assert Path(pack("firmware", "payload", "1", "b.img", key="variant")).read_bytes() == image
    typo = text[:30] + ("0" if text[30] != "0" else "1") + text[31:]
    for variant, fault in [
        ("\n" + typo, "variant:2: the key is damaged or mistyped"),
        (text[:-3], "variant:1: a key has 72"),
        (text + Path("owner.pub").read_text(), "variant:3: the file holds more than one"),
        ("ssh-ed25519 AAAA", "no key file"),
    ]:
        Path("variant").write_text(variant)
        message = update("inspect", "a.img", "--key", "variant", status=2).stderr
        assert fault in message and text[32:60] not in message


def test_stored_keys_and_images_still_open():
    stored = FORMATS / "busengine-v1.img"
    facts = json.loads(update("inspect", stored, "--json", "--key", FORMATS / "key-v1.pub").stdout)
    assert (facts["version"], facts["security_counter"]) == ("1.2.3", 4)
    pack("firmware", "payload", "1", "a.img", key=FORMATS / "key-v1.key")
    update("inspect", "a.img", "--key", FORMATS / "key-v1.pub")
