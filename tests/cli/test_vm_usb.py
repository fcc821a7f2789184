"""A board with a controller, from a guest: over USB, and through a card's mailbox."""

import json
import re
from pathlib import Path

import pytest
from support import decode, ibscope, passed_in_guest, tshark, vm
from updates import busengine, firmware, make_key, own_a_board, summary, update
from wireshark import assert_same_packets

RECORD = "ibscope record --device usb"
STATUS = "ibscope update status --json"
AWAIT = "until ibscope devices | grep -q ^usb:; do sleep 0.2; done"


@pytest.fixture(autouse=True)
def with_an_owned_board():
    own_a_board()


def in_guest(script, *options):
    return vm("--flash", "flash", *options, "--", "bash", "-ec", script)


def test_lsusb_lists_it_and_record_gives_the_packets(session_pcap):
    script = f"lsusb -v -d 1209:0001; ibscope devices --json >devices; {RECORD} -o out.pcapng"
    listing = in_guest(script, "--usb", "--replay", session_pcap).stdout
    assert "InfiniBand analyzer" in listing and "Device Firmware Upgrade" in listing
    assert re.search(r"EP 1 IN\s+bmAttributes\s+2\s+Transfer Type\s+Bulk", listing)
    serial = json.loads(update("status", "--flash", "flash", "--json").stdout)["serial"]
    assert json.loads(Path("devices").read_text())["devices"][-1]["name"] == f"usb:{serial}"

    assert_same_packets(session_pcap, "out.pcapng")
    settings = json.loads(ibscope("info", "out.pcapng", "--json").stdout)["settings"]
    assert settings["firmware"] == settings["busengine"] == ibscope("--version").stdout.split()[1]


def test_the_conformance_suite_and_libusb():
    passed = passed_in_guest("usb_guest_test", "*", "--usb")
    assert sum("Conformance" in name for name in passed) >= 20


def test_dfu_util_and_ibscope_each_install_both_kinds():
    together = "--provides", 2, "--needs", 2
    make_key("next", signer="owner")
    script = f"""
        ! dfu-util -D {firmware("6.6.6", key="next.key")} >&2
        {STATUS}
        dfu-util -D {firmware("1.0.0", *together)} >&2
        dfu-util -D {busengine("1.0.0", "small", *together)} >&2
        {STATUS}
        dfu-util -d 1209:0001 --detach >&2
        until ibscope devices | grep -q 'firmware 1.0.0'; do sleep 0.2; done
        {STATUS}
        ! {RECORD} --when '{" then ".join(["ack", "nak"] * 5)}' -o no
        ibscope update install {firmware("2.0.0")} {busengine("2.0.0", "full")} >&2
        {STATUS}
        dfu-util -D next.img >&2
        {STATUS}
    """
    result = in_guest(script, "--usb")
    refused, waiting, by_dfu, by_us, rotated = result.stdout.splitlines()
    assert "another key" in json.loads(refused)["last_refusal"]
    assert summary(waiting) == summary(refused)
    assert summary(by_dfu) == ("1.0.0", "1.0.0", "1.0.0", 8)
    assert re.search(r"10 states.* 8", result.stderr)
    assert summary(by_us) == ("2.0.0", "2.0.0", "2.0.0", 16)
    assert json.loads(rotated)["key"] in Path("next.pub").read_text()
    assert summary(update("status", "--flash", "flash", "--json").stdout) == summary(by_us)


def test_dfu_util_with_a_reset_succeeds_and_starts_the_new_image():
    script = f"""
        dfu-util -D {firmware("1.0.0")} -R >&2
        until ibscope devices | grep -q 'firmware 1.0.0' || ((SECONDS > 60)); do sleep 0.2; done
        {STATUS}
    """
    assert summary(in_guest(script, "--usb").stdout)[:2] == ("1.0.0", "1.0.0")


@pytest.mark.parametrize("device", ["usb", "/dev/ibscope0"])
def test_record_names_the_versions_and_the_command_that_mends_a_misfit(device):
    Path("images").mkdir()
    firmware("3.0.0", output="images/firmware")
    busengine("3.0.0", "small", output="images/busengine")
    too_old = busengine("0.0.9", "full", "--provides", 0)
    update("install", firmware("0.0.8", "--needs", 0), too_old, "--flash", "flash")
    script = f"""
        ! ibscope record --device {device} --count 5 -o no 2>message
        ibscope-card button hold; ibscope-card power-up
        until ibscope devices | grep -q 'recovery mode'; do sleep 0.2; done
        ibscope-card button release
        $(grep -o 'ibscope update install.*' message | sed s/DIR/images/) >&2
        {STATUS}
        ibscope record --device {device} --count 5 -o out >&2
    """
    status = in_guest(script, *(["--usb"] if device == "usb" else [])).stdout
    message = Path("message").read_text()
    assert "firmware 0.0.8 and BusEngine 0.0.9" in message
    assert re.search(r"ibscope \d\S+ needs BusEngine interface 1", message)
    assert summary(status) == ("3.0.0", "3.0.0", "3.0.0", 8)
    assert len(decode("out", "frame.len")) == 5


def test_auto_only_restarts_a_board_whose_button_was_held():
    Path("images").mkdir()
    script = f"ibscope update install --auto images >message; {STATUS}"
    assert not json.loads(in_guest(script, "--hold-button").stdout)["recovery"]
    assert "needs only a restart" in Path("message").read_text()


def test_an_unplug_a_power_cut_and_an_interrupted_upload():
    ibscope("generate", "--count", 12000, "--mix", "write", "--payload", "2KiB", "-o", "in.pcapng")
    script = f"""
        unplug() {{
            {RECORD} -o "$@" & reader=$!
            until (($(stat -c %s $1.partial 2>/dev/null || echo 0) > 300000)); do sleep 0.1; done
            ibscope-card cable unplug
            wait $reader || echo $?
            ibscope-card cable plug; {AWAIT}
        }}
        unplug stream
        unplug window --when '50 times bth' --buffer 1GiB

        ibscope-card cut-power 20
        ibscope update install {firmware("1.0.0")} || echo $?
        ibscope-card power-up; {AWAIT}
        {STATUS}

        ibscope-card link --replay in.pcapng --timing packed
        (sleep 600 | script -qfc 'echo $$ >pid; exec {RECORD} --when "11500 times bth" \
            --buffer 12MiB --position 99% --json -o part >summary' screen) >/dev/null &
        until grep -qs Uploading screen; do sleep 0.05; done
        kill -INT $(<pid)
        until grep -q 'not uploaded' screen; do sleep 0.1; done
    """
    result = in_guest(script, "--usb")
    *failures, status = result.stdout.splitlines()
    assert failures == ["3", "3", "3"] and "unplugged" in result.stderr
    for name in ("stream", "window"):
        saved = len(decode(name, "frame.len"))
        assert saved > 100 and f"what came before is in {name}: {saved} packets" in result.stderr
    assert len(tshark("window", "frame.number", where='frame.comment == "trigger"')) == 1
    assert summary(status)[0] != "1.0.0"
    part = json.loads(Path("summary").read_text())
    assert part["left_out_bytes"] > 0 and part["packets"] > part["trigger_packet"] > 1
    counts = sum(part[key] for key in ("packets", "link_packets", "dropped", "lost", "overwritten"))
    assert counts == sum(seen["packets"] + seen["link_packets"] for seen in part["seen"])


def test_the_drivers_mailbox():
    options = "--flash", "flash", "--cpus", 4, "--append", "slub_debug=FZPU,kmalloc-*"
    assert len(passed_in_guest("guest_test", "Mailbox.*:Race.*", *options)) >= 8
