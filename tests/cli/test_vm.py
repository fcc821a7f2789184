"""tools/vm, and the ibscope command on a card, as a host developer uses them."""

import json
import os
import pty
import random
import signal
import subprocess
from pathlib import Path

import pytest
from support import ROOT, decode, ibscope, tshark, vm
from wireshark import assert_same_packets

RECORD = "ibscope record --device /dev/ibscope0"


@pytest.fixture(autouse=True)
def in_a_folder_with_an_awkward_name(tmp_path, monkeypatch):
    folder = tmp_path / "a, b"
    folder.mkdir()
    monkeypatch.chdir(folder)


def test_a_card_gives_the_packets_and_the_trigger_that_sim_gives(session_pcap):
    traffic = session_pcap
    when = "bth.opcode == 17 then 2 times dir == 0"
    script = f"{RECORD} -o out.pcapng >&2 && {RECORD} --when '{when}' --json -o marked.pcapng"
    on_card = json.loads(vm("--replay", traffic, "--", "sh", "-c", script).stdout)
    on_sim = ibscope("record", "--replay", traffic, "--when", when, "--json", "-o", "sim.pcapng")
    assert on_card["trigger_packet"] == json.loads(on_sim.stdout)["trigger_packet"] is not None
    marked = tshark("marked.pcapng", "frame.number", where='frame.comment == "trigger"')
    assert marked == [[str(on_card["trigger_packet"])]]
    assert_same_packets(traffic, "out.pcapng")


def test_streams_arguments_and_status_pass_unchanged():
    data = random.Random(1).randbytes(1 << 20) + b"\0ibscope-end-\0"
    script = 'sleep 1000 & cat; printf %s "$1" >/dev/stderr; exit 7'
    result = vm("--", "sh", "-c", script, "sh", "a 'b'\n$c", input=data, status=7)
    assert result.stdout == data
    assert result.stderr.endswith(b"a 'b'\n$c")


def test_the_commands_on_a_card_and_their_failures():
    ibscope("generate", "--count", 300, "-o", "in.pcapng")
    script = f"""
        ibscope devices --json
        ibscope-card link --replay in.pcapng --rate qdr --wire-inverted 1
        {RECORD} --when '20 times bth' --segments 3 --buffer 30KiB --codes --json -o segments
        {RECORD} --replay in.pcapng -o no; echo $?
        ibscope record --device /dev/null -o no; echo $?
        ibscope-card link --replay absent; echo $?

        ibscope-card link
        {RECORD} -o broken & reader=$!
        until [ "$(cat /sys/class/ibscope/ibscope0/statistics/recorded)" -gt 2000 ]; do :; done
        {RECORD} -o no; echo $?
        ibscope devices | grep -c 'ibscope0.*in use'
        echo 1 >/sys/class/ibscope/ibscope0/device/reset
        wait $reader; echo $?
    """
    result = vm(input=script)
    devices, summary, *statuses = result.stdout.splitlines()
    card = json.loads(devices)["devices"][-1]
    assert card["name"] == "/dev/ibscope0" and card["capacity"]["states"] == 16
    assert len(json.loads(summary)["triggers"]) == 3
    assert json.loads(summary)["seen"][0]["link"] == "4X QDR, lane 1 inverted"
    assert statuses == ["2", "3", "2", "3", "1", "3"]
    for message in ("give it to tools/vm", "not an ibscope", "absent", "another program", "reset"):
        assert message in result.stderr
    assert not os.path.exists("no") and len(decode("broken", "frame.len")) > 1000


def test_a_window_outlasts_a_bus_error_and_a_kill():
    ibscope("generate", "--count", 300, "-o", "in.pcapng")
    Path("late").write_text("state waiting { after 1h -> trigger }")
    script = f"""
        recorded() {{ (($(</sys/class/ibscope/ibscope0/statistics/recorded) >= $1)); }}
        ibscope-card link --replay in.pcapng --at-end idle
        {RECORD} --when '100 times bth' -o killed & reader=$!
        until recorded 300; do :; done
        for try in {{1..50}}; do
            (($(ibscope decode killed.partial | wc -l) >= 300)) && break; sleep 0.1
        done
        kill -9 $reader; wait
        {RECORD} --trigger late --buffer 16 --position 0% --json -o timer

        ibscope-card link
        {RECORD} --mode manual -o reset & reader=$!
        until recorded 1; do :; done
        echo 1 >/sys/class/ibscope/ibscope0/device/reset
        wait $reader; echo $?

        ibscope-card link
        {RECORD} --when '100 times bth' -o broken & reader=$!
        until recorded 500; do :; done
        ibscope-card fault bus-error
        wait $reader; echo $?
        ibscope-card fault none

        ibscope-card link --replay in.pcapng --press-at 1s
        {RECORD} -o early >&2
    """
    result = vm("--", "bash", "-c", script)
    timer, *statuses = result.stdout.splitlines()
    assert decode("killed.partial", "frame") == decode("in.pcapng", "frame")
    assert json.loads(timer)["triggered"] and statuses == ["3", "3"]
    early = decode("reset", "frame")
    assert early and early == decode("in.pcapng", "frame")[: len(early)]
    assert f"was reset; what came before is in reset: {len(early)} packets" in result.stderr
    saved = len(decode("broken", "frame.len"))
    assert saved > 400 and f"what came before is in broken: {saved} packets" in result.stderr
    assert "1 of the changes of --inputs and --press-at" in result.stderr


def test_ctrl_c_reaches_the_command_and_the_trace_is_saved():
    script = f"""
        (until [ "$(cat /sys/class/ibscope/ibscope0/statistics/recorded)" != 0 ]; do :; done
         echo ready) &
        exec {RECORD} --json -o out"""
    command = [ROOT / "tools/vm", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as guest:
        assert guest.stdout.readline() == b"ready\n"
        guest.send_signal(signal.SIGINT)
        summary = json.loads(guest.stdout.read())
    assert guest.returncode == 0 and summary["stop_reason"] == "command"
    assert len(decode("out", "frame.len")) == summary["packets"] + summary["link_packets"] > 0


def test_a_terminal_gets_a_shell():
    child, terminal = pty.fork()
    if child == 0:
        os.execv(ROOT / "tools/vm", ["vm"])
    seen = b""
    for awaited, typed in ((b"guest:", b"ibscope devices\n"), (b"PCI card", b"exit 5\n")):
        while awaited not in seen:
            seen += os.read(terminal, 4096)
        os.write(terminal, typed)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5


def test_a_guest_that_crashes_shows_its_log():
    result = vm("--", "sh", "-c", "echo c >/proc/sysrq-trigger", status=3)
    assert "the guest stopped" in result.stderr and "sysrq triggered crash" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--replay", "absent.pcap"], 2, "absent.pcap"),
        (["--rate", "edr"], 2, "--rate"),
        (["--replya", "x"], 2, "--replya"),
        (["ibscope", "devices"], 2, "after --"),
        (["--memory", "1"], 2, "--memory"),
        (["--kernel", "2.4"], 3, "linux-headers-2.4-amd64"),
    ],
)
def test_bad_options_are_refused_before_a_guest_starts(arguments, status, cause):
    assert cause in vm(*arguments, "--", "true", status=status).stderr
