"""What a field engineer does, in a guest: a fleet, fwupd, the self-test and the support archive."""

import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import ROOT, ibscope, vm
from updates import make_release, own_a_board, summary, update

RELEASE = ibscope("--version").stdout.split()[1]


@pytest.fixture(autouse=True)
def with_an_owned_board():
    own_a_board()


def loaded(name):
    return json.loads(Path(name).read_text())


def test_one_command_updates_three_usb_analyzers_and_a_card_though_one_loses_power():
    make_release()
    flashes = [shutil.copy("flash", name) for name in "abcd"]
    script = """
        ibscope-card cut-power 20 --card 1
        ibscope update install ours --device all --keep-going --json >cut || echo $?
        ibscope-card power-up --card 1
        until (($(ibscope devices | grep -c ^usb:) == 3)); do sleep 0.2; done
        ibscope update status --device all --json >between
        ibscope update install ours --device all >table
    """
    boards = "--usb-analyzers", 3, "--cards", 1, *(f"--flash={name}" for name in flashes)
    assert vm(*boards, "--", "bash", "-ec", script).stdout == "3\n"

    rows = {row["serial"]: row for row in loaded("cut")["analyzers"]}
    assert sorted(row["result"] for row in rows.values()) == ["done", "done", "done", "failed"]
    for state in loaded("between")["analyzers"]:
        row = rows[state["serial"]]
        runs = state["firmware"]["running"]["version"]
        assert row["before"]["firmware"] == RELEASE
        if row["result"] == "done":
            assert runs == row["now"]["firmware"] == "2.0.0"
        else:
            assert runs == RELEASE and row["now"] is None
    table = [re.split(r"  +", line) for line in Path("table").read_text().splitlines()[1:]]
    assert [row[3] for row in table] == ["firmware 2.0.0 and BusEngine 2.0.0"] * 4
    assert [row[4] for row in table if rows[row[1]]["result"] == "failed"] == ["done"]
    assert [row[4] for row in table].count("unchanged") == 3


def test_fwupd_lists_the_analyzer_and_updates_it_from_the_cabinet():
    make_release("2.1.3")
    source = ROOT / "examples/fwupd/no_discovery.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", source, "-lusb-1.0", "-o", "no_discovery.so"], check=True
    )
    script = f"""
        for folder in /var/lib /var/cache; do mount -t tmpfs tmpfs $folder; done
        mkdir -p /run/lock /var/lib/fwupd/quirks.d
        cp '{ROOT}/kmod/dist/ibscope.quirk' /var/lib/fwupd/quirks.d
        /lib/systemd/systemd-udevd --daemon
        fwupdtool --plugins dfu get-devices --json >before
        LD_PRELOAD=$PWD/no_discovery.so fwupdtool --plugins dfu install ours/firmware-2.1.3.cab >&2
        lsusb -v -d 1209:0001 >listing
    """
    vm("--usb", "--flash", "flash", "--", "bash", "-ec", script)
    (listed,) = loaded("before")["Devices"]
    major, minor, patch = map(int, RELEASE.split("."))
    assert "analyzer" in listed["Name"] and listed["Version"] == f"{major}.{10 * minor + patch}"
    assert re.search(r"bcdDevice +2\.13", Path("listing").read_text())
    assert summary(update("status", "--flash", "flash", "--json").stdout)[:2] == ("2.1.3", "2.1.3")


def test_the_self_test_passes_at_full_speed_and_on_a_card_and_names_each_fault(session_pcap):
    script = """
        cat /sys/bus/usb/devices/1-1/speed
        ibscope selftest --json >healthy
        ibscope record --device /dev/ibscope0 -o traffic >&2
        for fault in no-interrupt bus-error; do
            ibscope-card fault $fault --card 1
            ibscope selftest --device /dev/ibscope0 --json >$fault || echo $?
        done
        ibscope-card fault none --card 1
        ibscope support >&2
    """
    boards = "--usb", "--full-speed", "--flash", "flash", "--cards", 1, "--replay", session_pcap
    assert vm(*boards, "--", "bash", "-ec", script).stdout.split() == ["12", "1", "1"]

    def others_than_passed(name):
        return [
            {
                check["name"]: check["result"]
                for check in device["checks"]
                if check["result"] != "pass"
            }
            for device in loaded(name)["devices"]
        ]

    assert others_than_passed("healthy") == [{}, {"interrupt": "skipped"}]
    assert others_than_passed("no-interrupt") == [{"interrupt": "fail"}]
    assert others_than_passed("bus-error")[0]["dma"] == "fail"
    assert len(ibscope("decode", "traffic").stdout) == len(ibscope("decode", session_pcap).stdout)

    with tarfile.open("ibscope-support.tar.gz") as archive:
        files = {
            Path(one.name).name: archive.extractfile(one).read().decode()
            for one in archive
            if one.isfile()
        }
    assert set(files) == {
        "versions.txt",
        "devices.json",
        "status.json",
        "selftest.json",
        "driver.log",
    }
    assert "an interrupt did not arrive" in files["driver.log"] and RELEASE in files["versions.txt"]
    assert json.loads(files["status.json"])["analyzers"][1]["has_key"]
    assert all(device["passed"] for device in json.loads(files["selftest.json"])["devices"])
    key = json.loads(update("inspect", "owner.img", "--json").stdout)["key"]
    assert all(key[:16] not in text for text in files.values())
