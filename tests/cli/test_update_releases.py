"""A maker's release, and the owner who signs it anew."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT
from updates import bitstream, firmware, make_key, make_release, pack, update

MANIFEST = "ibscope-manifest.json"
FOR_OWNER = "--from", "maker.pub", "--key", "owner.key"


@pytest.fixture(autouse=True)
def with_a_release():
    make_key("owner")
    make_release("2.0.0")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_owner_gets_the_same_images_under_another_signature():
    theirs, ours = contents("release"), contents("ours")
    assert theirs.keys() == ours.keys() and theirs[MANIFEST] == ours[MANIFEST]
    subprocess.run(["gcab", "-x", "ours/firmware-2.0.0.cab"], check=True)
    assert Path("firmware.img").read_bytes() == ours["firmware-2.0.0.img"]
    manifest = json.loads(theirs[MANIFEST])
    assert manifest["files"] == [
        {"file": "NEWS", "sha256": hashlib.sha256(b"Faster\n").hexdigest()}
    ]
    for entry, partner in zip(manifest["images"], reversed(manifest["images"]), strict=True):
        name = entry["file"]
        assert entry["compatible_with"] == [partner["file"]]
        assert entry["payload_sha256"] == hashlib.sha256(ours[name][256:-16]).hexdigest()
        assert ours[name][:64] == theirs[name][:64]
        update("inspect", f"ours/{name}", "--key", "owner.pub")
        update("sign", f"release/{name}", *FOR_OWNER, "-o", "one.img")
        assert Path("one.img").read_bytes() == ours[name]
    verify = f"openssl pkeyutl -verify -pubin -inkey maker.pub -rawin -in ours/{MANIFEST}"
    subprocess.run([*verify.split(), "-sigfile", f"ours/{MANIFEST}.sig"], check=True)


def test_only_the_makers_own_images_are_signed():
    make_key("other", signer="maker")
    for image, cause in [
        (firmware("3.0.0", key="other.key"), "and the maker's key is"),
        (firmware("3.0.1", key=None), "it is unsigned"),
        ("other.img", "would give your analyzers to the key in it"),
        ("ours", "ours/firmware-2.0.0.img: it is signed by"),
    ]:
        assert cause in update("sign", image, *FOR_OWNER, "-o", "no", status=2).stderr
    wrong_maker = "--from", "other.pub", "--key", "owner.key"
    assert (
        f"{MANIFEST}: it is signed by"
        in update("sign", "release", *wrong_maker, "-o", "no", status=2).stderr
    )
    assert "ours: it exists" in update("sign", "release", *FOR_OWNER, "-o", "ours", status=2).stderr
    update("sign", "release", *FOR_OWNER, "-o", "no", "--dry-run")
    assert not list(Path().glob("no*"))


def test_a_release_that_differs_from_its_manifest_is_refused_before_any_analyzer():
    text = Path("release", MANIFEST).read_bytes()
    older = Path(firmware("1.0.0", key="maker.key")).read_bytes()
    for name, changed, cause in [
        (MANIFEST, text.replace(b"2.0.0", b"2.0.1"), "changed after it was signed"),
        (MANIFEST, text[:100], "damaged or cut off"),
        (MANIFEST, text.replace(b'"format": 1', b'"format": 2', 1), "newer ibscope"),
        (MANIFEST, None, "No such file"),
        (f"{MANIFEST}.sig", None, "No such file"),
        ("firmware-2.0.0.img", None, "it is missing"),
        ("firmware-2.0.0.img", older, "and the manifest says"),
        ("extra.img", older, "not in the manifest"),
        ("NEWS", b"Slower\n", "does not have the digest"),
    ]:
        shutil.copytree("release", "bad")
        Path("bad", name).unlink(missing_ok=True)
        if changed:
            Path("bad", name).write_bytes(changed)
        messages = [update("sign", "bad", *FOR_OWNER, "-o", "no", status=2).stderr]
        if name != "NEWS":
            messages.append(update("install", "bad", "--flash", "no", status=2).stderr)
        assert all(f"bad/{name}: " in one and cause in one for one in messages)
        assert not list(Path().glob("no*"))
        shutil.rmtree("bad")
    Path("release", MANIFEST).write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    Path("release/extra.deb").write_text("Not the maker's")
    assert "extra.deb is left out" in update("sign", "release", *FOR_OWNER, "-o", "again").stderr
    assert contents("again") == contents("ours")


def test_a_name_in_a_signed_manifest_stays_inside_the_folder():
    manifest = Path("release", MANIFEST)
    manifest.write_text(manifest.read_text().replace('"NEWS"', '"../NEWS"'))
    sign = f"openssl pkeyutl -sign -rawin -inkey maker.key -in {manifest} -out {manifest}.sig"
    subprocess.run(sign.split(), check=True)
    assert (
        "'../NEWS' is no name" in update("sign", "release", *FOR_OWNER, "-o", "no", status=2).stderr
    )


def test_maker_and_owner_can_both_sign_offline():
    def offline(name, output, *words):
        update(*words, "--key", f"{name}.pub", "--to-sign", name)
        for path in Path(name).glob("*.tbs"):
            sign = f"openssl pkeyutl -sign -rawin -inkey {name}.key -in {path}"
            subprocess.run([*sign.split(), "-out", path.with_suffix(".sig")], check=True)
        update(*words, "--key", f"{name}.pub", "--signature", name, "-o", output)

    offline("maker", "a", "release", "firmware-2.0.0.img", "busengine-2.0.0.img", "NEWS")
    offline("owner", "b", "sign", "a", "--from", "maker.pub")
    assert contents("a") == contents("release") and contents("b") == contents("ours")


def test_a_release_takes_no_secret_and_no_bitstream_for_another_part():
    image = "firmware-2.0.0.img"
    other_part = bytearray(
        Path(
            pack("busengine", bitstream("other-part"), "1", "a.img", "--board", 2, key=None)
        ).read_bytes()
    )
    other_part[8] = 1
    Path("a.img").write_bytes(other_part)
    Path("wide").write_bytes(Path("maker.key").read_text().encode("utf-16"))
    subprocess.run(
        ["openssl", "pkey", "-in", "maker.key", "-outform", "der", "-out", "der"], check=True
    )
    Path("empty.img").touch()
    for files, cause in [
        ([image, "wide"], "secret key"),
        ([image, "der"], "secret key"),
        ([image, "NEWS", "--passphrase-file", "NEWS"], "its passphrase"),
        ([image, "empty.img"], "no update image"),
        ([image, "maker.key"], "secret key"),
        ([image, ROOT / "tests/formats/key-v1.key"], "secret key"),
        ([image, f"release/{image}"], "two files would have the name"),
        ([f"ours/{image}"], "the maker's key is"),
        (["NEWS"], "needs an image"),
        (["a.img"], "is for an LFE5U-25F"),
    ]:
        assert cause in update("release", *files, "--key", "maker.key", "-o", "no", status=2).stderr
    assert "LFE5U-25F" in update("install", "a.img", "--flash", "no", status=2).stderr
    assert not list(Path().glob("no*"))


def test_a_stored_release_still_opens():
    formats = ROOT / "tests/formats"
    words = "--from", formats / "key-v2.pub", "--key", "owner.key"
    assert "BusEngine 1.2.3" in update("sign", formats / "release-v1", *words, "-o", "new").stdout
