"""The Ethernet image behind the driver and over USB, and the update that brings it."""

import json
import re
from pathlib import Path

import pytest
from containers import ETHERNET, pcap, roce, writes
from support import decode, vm
from updates import busengine, own_a_board
from wireshark import assert_same_frames, assert_same_packets


@pytest.mark.parametrize("device", ["usb", "/dev/ibscope0"])
def test_an_update_changes_the_protocol_and_back(tmp_path, session_pcap, device):
    own_a_board()
    frames = pcap(tmp_path / "roce.pcap", ETHERNET, [roce(*packet) for packet in writes()])
    script = f"""
        ibscope devices --json >before
        ibscope update install {busengine("1.0.0", "ethernet")} >&2
        ibscope devices --json >between
        ibscope devices >listing
        ibscope update status >>listing
        ibscope record --device {device} -o dark 2>message
        ibscope-card link --replay {frames} --rate 25g
        ibscope record --device {device} --when 'ack and ip.src == 192.0.2.0/24' -o frames
        ibscope-card link --rate 10g --protocol ethernet
        ibscope record --device {device} --count 50 -o generated
        ibscope-card link --replay {session_pcap}
        ibscope update install {busengine("2.0.0", "full")} >&2
        ibscope devices --json >after
        ibscope record --device {device} -o packets
    """
    board = ["--flash", "flash", *(["--usb"] if device == "usb" else [])]
    vm(*board, "--replay", session_pcap, "--", "bash", "-ec", script)
    listed = [
        json.loads(Path(name).read_text())["devices"][-1] for name in ("before", "between", "after")
    ]
    assert [one["protocol"] for one in listed] == ["infiniband", "ethernet", "infiniband"]
    assert re.search(r"taps ethernet.*Taps +Ethernet", Path("listing").read_text(), re.DOTALL)
    assert "have no signal" in Path("message").read_text()
    assert_same_frames(frames, "frames")
    assert decode("frames", "frame.number", where="trigger") == [["4"]]
    assert len(decode("generated", "frame.number", where="bth and not error")) == 50
    assert_same_packets(session_pcap, "packets")
