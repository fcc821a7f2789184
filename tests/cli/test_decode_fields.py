"""Every field that both we and tshark decode has the same value."""

import random

import pytest
from containers import ethernet, ipv6, roce_ip
from packets import SEND_ONLY, Trace, frames_of_pcap, mad, routed, save_pcap, transport
from support import ROOT, decode, faults, level, tshark
from wireshark import assert_fields_agree, common_fields

SRP = ROOT / "tests/captures/srp.pcap"


def test_ordinary_traffic(session_pcap):
    assert len(assert_fields_agree(session_pcap)) > 20
    assert len(assert_fields_agree(SRP)) > 20


def test_random_attributes(tmp_path):
    draw = random.Random(1)
    trace = Trace()
    attributes = [(1, one) for one in (2, 0x11, 0x12, 0x15, 0x20)] + [
        (4, one) for one in (1, 0x12, 0x1D)
    ]
    attributes += [(3, one) for one in (3, 0x12, 0x20, 0x35, 0x38)]
    for management_class, attribute in 8 * (
        attributes + [(7, one) for one in (0x10, 0x12, 0x13, 0x14, 0x15, 0x16)]
    ):
        at = 36 if management_class == 3 else 24 if management_class == 7 else 64
        method = 3 if management_class == 7 else 0x81
        trace.mad(1, mad(management_class, method, attribute, data=draw.randbytes(256 - at), at=at))
    seen = assert_fields_agree(trace.save(tmp_path / "mads.pcap"))
    groups = ("nodeinfo.", "switchinfo.", "portinfo.", "sminfo.", "pathrecord.", "portcounters.")
    groups += ("sa.smkey", "cm.rep")
    assert {name for name in common_fields() if name.startswith(groups)} <= seen


def test_roce_in_vlans_and_cooked_captures(tmp_path):
    frames = list(frames_of_pcap(SRP))
    shapes = {
        "vlan": (1, [one[:12] + b"\x81\0\0\5" + one[12:] for one in frames]),
        "two-vlans": (1, [one[:12] + b"\x88\xa8\0\4\x81\0\0\5" + one[12:] for one in frames]),
        "cooked": (113, [b"\0\0\0\1\0\6" + one[6:14] + one[12:] for one in frames]),
        "cooked2": (
            276,
            [one[12:14] + b"\0\0\0\0\0\1\0\1\0\6" + one[6:14] + one[14:] for one in frames],
        ),
        "ip": (101, [one[14:] for one in frames]),
    }
    for name, (link_type, changed) in shapes.items():
        path = save_pcap(tmp_path / name, link_type, changed)
        assert decode(path, "ip.src", "bth.psn") == tshark(path, "ip.src", "infiniband.bth.psn")
        assert [row["frames"] for row in level(path, "scsi")] == [
            row["frames"] for row in level(SRP, "scsi")
        ]
        assert not faults(path)


@pytest.mark.parametrize("version", [1, 2])
def test_roce_with_a_grh_or_ipv6(version, tmp_path):
    rest = transport(SEND_ONLY, 0x22, 5, payload=b"ping")
    if version == 1:
        gids = [b"\xfd" + bytes(14) + bytes([host]) for host in (1, 2)]
        frame = bytes(12) + b"\x89\x15" + routed(1, 2, gids, rest)[8:-2]
    else:
        frame = ethernet(roce_ip(0, rest, ipv6))
    # The ICRC leaves out the traffic class and the flow label.
    good = frame[:14] + b"\x61\x23\x45\x67" + frame[18:]
    path = save_pcap(tmp_path / "roce", 1, [good, good[:-1] + bytes([good[-1] ^ 1])])
    assert tshark(path, "infiniband.bth.psn") == [["5"], ["5"]]
    assert decode(path, "bth.psn", "dst", "payload", "error.icrc") == [
        ["5", "fd00::2/0x22", b"ping".hex(), bad] for bad in "01"
    ]
