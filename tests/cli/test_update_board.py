"""`ibscope update` on a simulated board, whose firmware runs on the RTL."""

import fcntl
import gzip
import hashlib
import json
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, ibscope
from updates import busengine, firmware, make_key, own_a_board, pack, summary, update

RELEASE = ibscope("--version").stdout.split()[1]
AS_SHIPPED = "appli", RELEASE, RELEASE, 16


@pytest.fixture(autouse=True)
def with_an_owned_board():
    own_a_board()


def on_board(*arguments, **options):
    return update(*arguments, "--flash", "flash", **options)


def running():
    return summary(on_board("status", "--json").stdout)


def leave_waiting(image, partner):
    """Leaves the firmware waiting without the partner that it needs, as dfu-util can."""
    on_board("install", image, partner, "--no-restart")
    flash = bytearray(Path("flash").read_bytes())
    state = max(0, 0x1000, key=lambda at: int.from_bytes(flash[at + 4 : at + 8], "little"))
    pending, digest = state + 10, state + 196
    flash[pending] = 1
    flash[digest : digest + 32] = hashlib.sha256(flash[state:digest]).digest()
    Path("flash").write_bytes(flash)


def resigned_for_board_1(image):
    """Gives an image as 0.1.0 packed it, which took any payload."""
    contents = bytearray(Path(image).read_bytes())
    contents[8] = 1
    Path(image).write_bytes(contents)
    update("release", image, "--key", "owner.key", "-o", "resigned")
    shutil.copy(f"resigned/{image}", image)


def damage(*slots):
    with open("flash", "r+b") as flash:
        for address in slots:
            flash.seek(address + 256)
            flash.write(bytes(8))


def test_each_bad_image_is_refused_with_its_reason_and_the_flash_stays_as_it_is():
    on_board("install", firmware("1.0.0", "--security-counter", 3))
    make_key("other")
    before = Path("flash").read_bytes()
    current = "--security-counter", 3
    for images, reason in [
        ([firmware("2.0.1", *current, key=None)], "it is unsigned"),
        ([firmware("2.0.2", *current, key="other.key")], "signed by another key"),
        ([firmware("2.0.3", *current, "--board", 2)], "another board (2), and this is board 1"),
        ([firmware("2.0.4", "--security-counter", 2)], "counter is 2, below the device's 3"),
        ([firmware("2.0.5", *current, "--needs", 2)], "needs BusEngine interface 2"),
        ([busengine("2.0.0", "small"), "firmware-2.0.4.img"], "below the device's"),
        (["firmware-2.0.4.img", "firmware-2.0.5.img"], "second firmware"),
        (["other.img"], "signed by another key"),
    ]:
        message = on_board("install", *images, status=2).stderr
        assert f"{images[-1]}: " in message and reason in message
    assert "would take" in on_board("install", "busengine-2.0.0.img", "--dry-run").stdout
    assert Path("flash").read_bytes() == before


def test_rollback_works_down_to_the_counter_and_says_why_it_goes_no_lower():
    on_board("install", firmware("1.0.0"), busengine("1.0.0", "small"))
    assert running() == ("1.0.0", "1.0.0", "1.0.0", 8)
    assert "would go back" in on_board("rollback", "--dry-run").stdout
    assert running()[0] == "1.0.0"
    on_board("rollback")
    assert running() == AS_SHIPPED
    assert "no update to undo" in on_board("rollback", status=1).stderr

    on_board("install", firmware("2.0.0", "--security-counter", 1), "--no-restart")
    assert running()[0] == "2.0.0", "the board starts anew with each command"
    message = on_board("rollback", status=1).stderr
    assert f"firmware {RELEASE} has security counter 0" in message and "device's to 1" in message


def test_auto_takes_the_newest_pair_that_fits_and_not_one_that_has_failed():
    Path("images").mkdir()
    Path("images/README").write_text("Not an image")
    Path("hang").write_bytes(bytes(4))
    firmware("1.0.0", output="images/a")
    firmware("2.0.0", "--needs", 2, output="images/b")
    firmware("3.0.0", "--needs", 3, output="images/c")
    firmware("4.0.0", "--board", 2, output="images/d")
    busengine("2.0.0", "small", "--provides", 2, output="images/e")
    busengine("3.0.0", "full", "--provides", 2, "--needs", 2, output="images/f")
    Path("images/g").write_bytes(Path("images/a").read_bytes()[:999])
    skipped = on_board("install", "--auto", "images").stderr
    assert (
        "images/d: it is for another board" in skipped and "images/g: the image is cut" in skipped
    )
    assert running() == ("2.0.0", "2.0.0", "2.0.0", 8)

    pack("firmware", "hang", "5", "images/h")
    assert "hung" in on_board("install", "--auto", "images", status=1).stderr
    assert "hung" in on_board("status").stdout
    again = on_board("install", "--auto", "images")
    assert "nothing newer" in again.stdout and "images/h: it was in the last trial" in again.stderr


def test_auto_fails_if_every_image_is_refused():
    Path("images").mkdir()
    firmware("4.0.0", "--board", 2, output="images/a")
    firmware("3.0.0", "--needs", 3, output="images/b")
    refused = on_board("install", "--auto", "images", status=2).stderr
    assert "images/a: it is for another board" in refused and "images/b: no BusEngine" in refused
    assert running() == AS_SHIPPED


def test_a_waiting_misfit_is_completed_or_dropped():
    on_board("install", firmware("2.0.0"))
    Path("images").mkdir()
    firmware("1.0.0", output="images/older")
    partner = busengine("3.0.0", "full", "--provides", 2)
    leave_waiting(firmware("3.0.0", "--needs", 2), partner)
    waiting = Path("flash").read_bytes()
    assert "nothing newer" in on_board("install", "--auto", "images").stdout

    plain = busengine("2.0.0", "small", output="images/plain")
    assert "with rollback" in on_board("install", plain, status=2).stderr
    assert "would drop the waiting firmware 3.0.0" in on_board("rollback", "--dry-run").stdout
    assert "would drop" in on_board("install", "--auto", "images", "--dry-run").stdout
    assert "dropped the waiting firmware 3.0.0" in on_board("rollback").stdout
    assert running()[0] == "2.0.0" and "waits" not in on_board("status").stdout

    Path("flash").write_bytes(waiting)
    assert "dropped the waiting" in on_board("install", "--auto", "images").stdout
    assert running() == ("2.0.0", "2.0.0", "2.0.0", 8)

    Path("flash").write_bytes(waiting)
    shutil.copy(partner, "images")
    assert "dropped" not in on_board("install", "--auto", "images").stdout
    assert running() == ("3.0.0", "3.0.0", "3.0.0", 16)


def test_recovery_says_what_is_whole_and_auto_keeps_that():
    on_board("install", firmware("1.0.0"), busengine("1.0.0", "small"))
    damage(0x10000, 0x30000)
    status = on_board("status", status=1)
    assert f"1.0.0 ran last, and is damaged; {RELEASE} is damaged in the other" in status.stdout
    assert f"1.0.0 ran last, and is whole; {RELEASE} is whole in the other" in status.stdout
    assert "no firmware and BusEngine that it could start" in status.stderr
    state = json.loads(on_board("status", "--json", status=1).stdout)
    assert state["recovery_cause"] == "no_pair" and len(state["firmware"]["damaged"]) == 2
    assert state["busengine"]["active"]["version"] == "1.0.0"

    Path("images").mkdir()
    firmware("0.0.9", output="images/firmware")
    on_board("install", "--auto", "images")
    assert running() == ("0.0.9", "0.0.9", "1.0.0", 8)


def test_an_advised_command_names_the_flash_file_and_works():
    Path("images").mkdir()
    firmware("1.0.0", output="images/firmware")
    damage(0x10000)
    Path("flash").rename("it's mine")
    message = update("status", "--flash", "it's mine", status=1).stderr
    ibscope(*shlex.split(message.split("run: ibscope")[1].replace("DIR", "images")))
    assert "1.0.0" in update("status", "--flash", "it's mine").stdout


def test_a_dry_run_makes_no_flash_file_and_starts_no_trial_in_one():
    dry_run = "--dry-run", "--flash", "absent"
    assert "would take" in update("install", "owner.img", "--hold-button", *dry_run).stdout
    update("rollback", *dry_run, status=1)
    assert not Path("absent").exists()

    assert "restart --flash flash" in on_board("install", firmware("1.0.0"), "--no-restart").stdout
    before = Path("flash").read_bytes()
    on_board("install", firmware("2.0.0"), "--dry-run")
    assert Path("flash").read_bytes() == before


def test_an_erased_board_says_what_to_do_and_takes_one_image_at_a_time():
    Path("flash").write_bytes(b"\xff" * (16 << 20))
    assert "recovery mode" in on_board("status", status=1).stderr
    assert "no owner's key" in on_board("install", firmware("1.0.0"), status=2).stderr
    assert "button" in on_board("install", "owner.img", status=2).stderr
    on_board("install", "owner.img", "--hold-button")
    assert "waits for a partner" in on_board("install", "firmware-1.0.0.img", status=1).stderr
    assert "for a BusEngine that fits" in on_board("status", status=1).stdout
    on_board("install", busengine("1.0.0", "small"))
    assert running() == ("1.0.0", "1.0.0", "1.0.0", 8)


def test_a_file_that_is_no_flash_or_is_in_use_is_left_alone():
    before = Path("owner.key").read_bytes()
    assert "no flash file" in update("status", "--flash", "owner.key", status=2).stderr
    assert Path("owner.key").read_bytes() == before
    with open("flash") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "is using it" in on_board("status", status=3).stderr


def test_a_stored_flash_still_starts_and_its_firmware_takes_an_update():
    """Its application is of its release, so this also holds the ROM's services to their places."""
    formats = ROOT / "tests/formats"
    Path("flash").write_bytes(gzip.decompress((formats / "flash-v1.bin.gz").read_bytes()))
    state = json.loads(on_board("status", "--json").stdout)
    assert state["busengine"]["running"]["version"] == "1.2.3"
    assert state["busengine"]["security_counter"] == 4 and state["capacity"]["states"] == 8
    assert state["program"] == "application " + state["firmware"]["running"]["version"]
    shutil.copy(formats / "key-v1.key", "owner.key")
    Path("noise").write_bytes(b"no bitstream")
    engine = pack(
        "busengine", "noise", "9", "noise.img", "--board", 2, "--security-counter", 4, key=None
    )
    resigned_for_board_1(engine)
    failure = on_board("install", firmware("9.0.0"), engine, status=1).stderr
    assert "failed their self-test (the BusEngine does not load)" in failure
    on_board("install", firmware("9.0.0"))
    assert running()[0] == "9.0.0"
