"""Keys in OpenSSL's files, on a token, and offline. OpenSSL itself checks each result."""

import base64
import os
import pty
import subprocess
import termios
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, wait_until
from updates import update

PACK = "pack", "firmware", "payload", "--version", "1"


def run(command):
    subprocess.run(command.split(), check=True, capture_output=True)


@pytest.fixture(autouse=True)
def with_a_key_from_openssl():
    Path("payload").write_bytes(bytes(100))
    Path("secret").write_bytes("pass wörd\r\nmore\r\n".encode())
    Path("secret.lf").write_text("pass wörd\n")
    run("openssl genpkey -algorithm ed25519 -out plain.pem")
    run("openssl pkey -in plain.pem -pubout -out public.pem")


def signed_with(key, *flags):
    update(*PACK, "--key", key, *flags, "-o", "out.img")
    return Path("out.img").read_bytes()


def refusal(key, *flags):
    message = update(*PACK, "--key", key, *flags, "-o", "no", status=2, input="").stderr
    assert not Path("no").exists()
    return message


def on_terminal(words, *answers):
    """Types an answer at each prompt. Gives the exit status and what the terminal has shown."""
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", "--wait", PROGRAM, "update", *words]
    shown = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        for number, answer in enumerate(answers, 1):
            while shown.count(b"Enter ") < number:
                shown += os.read(ours, 1000)
            wait_until(lambda: not termios.tcgetattr(ours)[3] & termios.ECHO)
            os.write(ours, answer.encode() + b"\n")
    shown += os.read(ours, 10000)
    os.close(ours)
    return child.returncode, shown.decode()


def test_a_pem_key_signs_as_openssl_does_however_it_was_saved():
    image = signed_with("plain.pem")
    Path("bytes").write_bytes(image[:192])
    run("openssl pkeyutl -sign -rawin -inkey plain.pem -in bytes -out signature")
    assert image[192:256] == Path("signature").read_bytes()
    update("inspect", "out.img", "--key", "public.pem")

    run("openssl pkey -in plain.pem -aes256 -passout file:secret.lf -out encrypted.pem")
    assert signed_with("encrypted.pem", "--passphrase-file", "secret") == image
    text = Path("plain.pem").read_text()
    for variant in [
        ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        text.encode("utf-16"),
        ("The lab's key\n\n  " + text.replace("\n", " \n\n  ") + "Keep it safe").encode(),
        text.rstrip().encode(),
    ]:
        Path("variant").write_bytes(variant)
        assert signed_with("variant") == image


def test_a_wrong_passphrase_or_type_is_refused_with_its_cause():
    run("openssl pkey -in plain.pem -aes256 -passout pass:another -out encrypted.pem")
    assert "encrypted.pem:1: the passphrase is wrong" in refusal(
        "encrypted.pem", "--passphrase-file", "secret"
    )
    assert "give --passphrase-file" in refusal("encrypted.pem")
    for algorithm, name in [
        ("ed448", "ED448"),
        ("x25519", "X25519"),
        ("ec -pkeyopt group:P-256", "EC"),
    ]:
        run(f"openssl genpkey -algorithm {algorithm} -out other.pem")
        assert f"type is {name}, and images need Ed25519" in refusal("other.pem")
    run("openssl req -x509 -key plain.pem -subj /CN=x -out certificate.pem")
    assert "'CERTIFICATE'" in refusal("certificate.pem")
    assert "a public key" in refusal("public.pem")
    secret = Path("plain.pem").read_text()
    assert (
        secret.splitlines()[1] not in update(*PACK, f"--key={secret}", "-o", "no", status=2).stderr
    )
    assert "another" not in refusal("encrypted.pem", "--passphrase-file", "another")
    Path("cut.pem").write_text(Path("plain.pem").read_text()[:60])
    assert "cut.pem:1: the key is damaged" in refusal("cut.pem")
    assert "secret key" in update(*PACK[:2], "plain.pem", "--unsigned", "-o", "no", status=2).stderr


def test_keygen_encrypts_on_a_terminal_and_openssl_opens_the_result():
    status, shown = on_terminal(["keygen", "new.key"], "pass wörd", "pass wörd")
    assert status == 0 and "wörd" not in shown
    assert "ENCRYPTED" in Path("new.key").read_text()
    run("openssl pkey -in new.key -passin file:secret.lf -pubout -out derived.pem")
    assert Path("new.pub").read_text().endswith(Path("derived.pem").read_text())
    assert on_terminal([*PACK, "--key", "new.key", "-o", "typed.img"], "pass wörd")[0] == 0
    update("inspect", "typed.img", "--key", "new.pub")

    assert on_terminal(["keygen", "no.key"], "one", "another")[0] == 2
    assert not Path("no.key").exists()
    assert on_terminal(["keygen", "open.key", "--no-passphrase"])[0] == 0
    assert "not encrypted" in update("keygen", "piped.key", input="").stderr
    run("openssl pkey -in open.key -noout")


def test_signing_offline_gives_the_same_image():
    update(*PACK, "--key", "public.pem", "--to-sign", "bytes")
    run("openssl pkeyutl -sign -rawin -inkey plain.pem -in bytes -out signature")
    raw = Path("signature").read_bytes()
    for form in (raw, raw.hex().upper().encode() + b"\r\n", base64.encodebytes(raw)):
        Path("signature").write_bytes(form)
        assert signed_with("public.pem", "--signature", "signature") == signed_with("plain.pem")
    wrong = refusal("public.pem", "--signature", "signature", "--security-counter", 1)
    assert "signature: this is not key" in wrong
    assert "has 64 bytes" in refusal("public.pem", "--signature", "bytes")


def test_a_key_on_a_token_signs(tmp_path, monkeypatch):
    Path("tokens").mkdir()
    Path("softhsm.conf").write_text(f"directories.tokendir = {tmp_path}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(tmp_path / "softhsm.conf"))
    run("softhsm2-util --init-token --free --label lab --pin 86420 --so-pin 11111")
    run("openssl genpkey -algorithm ec -pkeyopt group:P-256 -out ec.pem")
    for number, name in enumerate(("plain", "ec"), 1):
        place = f"--token lab --label {name} --id 0{number}"
        run(f"softhsm2-util --import {name}.pem {place} --pin 86420")
    Path("pin").write_text("86420\n")
    image = signed_with("plain.pem")
    uri = "pkcs11:token=lab;object=plain"
    assert signed_with(uri, "--passphrase-file", "pin") == image
    assert signed_with("pkcs11:token=lab;id=%01;type=private?pin-source=file:pin") == image
    assert (
        signed_with(f"{uri}?module-path=/usr/lib/softhsm/libsofthsm2.so&pin-value=86420") == image
    )
    update("inspect", "out.img", "--key", uri)
    update("pack", "key", uri, "--key", f"{uri}?pin-value=86420", "-o", "key.img")

    for key, cause in [
        (f"{uri}?pin-value=97531", "the PIN is wrong"),
        (f"{uri};pin-value=97531", "the PIN is wrong"),
        (f"{uri}&pin-value=97531", "give --passphrase-file"),
        ("pkcs:token=lab?pin-value=97531", "starts with pkcs11:"),
        (uri, "give --passphrase-file"),
        ("pkcs11:token=lab;object=ec", "not Ed25519"),
        ("pkcs11:token=lab", "several public keys"),
        ("pkcs11:token=lab;object=none?pin-value=86420", "no such public key"),
        ("pkcs11:token=other", "no token matches"),
        ("pkcs11:tokne=lab", "unknown attribute"),
    ]:
        message = refusal(key)
        assert cause in message and "97531" not in message and "86420" not in message


def test_a_stored_pem_key_still_opens():
    formats = ROOT / "tests/formats"
    Path("secret").write_text("sample\n")
    signed_with(formats / "key-v2.key", "--passphrase-file", "secret")
    update("inspect", "out.img", "--key", formats / "key-v2.pub")
