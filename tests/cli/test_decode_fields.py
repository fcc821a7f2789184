"""Every field that both we and tshark decode has the same value."""

import random
import struct
import zlib

import pytest
from packets import SEND_ONLY, Trace, frames_of_pcap, mad, save_pcap, transport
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
    groups = (
        "nodeinfo.",
        "switchinfo.",
        "portinfo.",
        "sminfo.",
        "pathrecord.",
        "portcounters.",
        "sa.smkey",
        "cm.rep",
    )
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
    udp = struct.pack(">HHHH", 50000, 4791, len(rest) + 12, 0xFFFF) if version == 2 else b""
    length = struct.pack(">HB", len(udp + rest) + 4, 17 if udp else 0x1B)
    addresses = b"\xfe\x80" + bytes(13) + b"\1\xfe\x80" + bytes(13) + b"\2"
    masked = (
        b"\xff" * 8
        + b"\x6f\xff\xff\xff"
        + length
        + b"\xff"
        + addresses
        + udp
        + rest[:4]
        + b"\xff"
        + rest[5:]
    )
    frame = (
        bytes(12)
        + (b"\x86\xdd" if udp else b"\x89\x15")
        + b"\x61\x23\x45\x67"
        + length
        + b"\x40"
        + addresses
        + udp
        + rest
    )
    crc = zlib.crc32(masked)
    path = save_pcap(
        tmp_path / "roce", 1, [frame + struct.pack("<I", one) for one in (crc, crc ^ 1)]
    )
    assert tshark(path, "infiniband.bth.psn") == [["5"], ["5"]]
    assert decode(path, "bth.psn", "dst", "payload", "error.icrc") == [
        ["5", "fe80::2/0x22", b"ping".hex(), bad] for bad in "01"
    ]
