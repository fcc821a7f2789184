"""Every field that both we and tshark decode has the same value."""

import random
import socket
import struct
import subprocess
import zlib

import pytest
from packets import SEND_ONLY, Trace, frames_of_pcap, mad, save_pcap, transport
from support import ROOT, capture, decode, faults, level, objects, tshark

SRP = ROOT / "tests/captures/srp.pcap"
# docs/guide/decoding.md says how each of these differs.
DIFFERENT = {
    "rwh.etype",
    "mad.data",
    "smpdirected.d",
    "cm.req.alt_reserved1",
    "cm.rej.reserved0",
} | {
    f"cm.req.{path}_{field}"
    for path in ("prim", "alt")
    for field in ("flowlabel", "reserved0", "pktrate")
}
# Wireshark leaves these out where it shows their parts, or gives up on the packet.
OPTIONAL = {
    "cm.req.prim_localgid",
    "cm.req.prim_remotegid",
    "cm.req.private",
    "invariant.crc",
    "variant.crc",
}


@pytest.fixture(scope="module")
def common():
    listed = subprocess.run(["tshark", "-G", "fields"], capture_output=True, text=True, check=True)
    theirs = {line.split("\t")[2] for line in listed.stdout.splitlines()}
    ours = {field["name"]: field["type"] for field in objects("fields")}
    return {
        name: kind for name, kind in ours.items() if f"infiniband.{name}" in theirs and "." in name
    }


def as_we_print(text, kind):
    # Wireshark lists some fields twice.
    if len(set(text.split(","))) == 1:
        text = text.split(",")[0]
    if kind == "gid" and len(text) == 32 and ":" not in text:
        return socket.inet_ntop(socket.AF_INET6, bytes.fromhex(text))
    if kind != "integer" or "," in text:
        return text
    return str(int(text, 16)) if text.startswith("0x") else text


def differences(path, fields):
    """Gives those, and the names that both gave a value."""
    names = [name for name in fields if name not in DIFFERENT]
    theirs = tshark(path, *(f"infiniband.{name}" for name in names))
    found, seen = {}, set()
    for frame, (our_row, their_row) in enumerate(zip(decode(path, *names), theirs, strict=True), 1):
        for name, ours, text in zip(names, our_row, their_row, strict=True):
            if ours and text:
                seen.add(name)
            if as_we_print(text, fields[name]) != ours and (text or name not in OPTIONAL):
                found.setdefault(name, (frame, ours, text))
    return found, seen


@pytest.mark.parametrize(
    "name",
    [
        "infiniband.pcap",
        "soft-roce.pcap",
        "rc-retries.pcap",
        "fabric/whole.pcap",
        "fabric/no-spine2.pcap",
    ],
)
def test_captures(name, common):
    found, seen = differences(capture(name), common)
    assert not found
    assert len(seen) > 20


def test_random_attributes(common, tmp_path):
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
    found, seen = differences(trace.save(tmp_path / "mads.pcap"), common)
    assert not found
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
    assert {name for name in common if name.startswith(groups)} <= seen


def test_where_tshark_is_wrong_the_capture_says_so():
    path = capture("infiniband.pcap")
    # Each REQ has the rate that the SA gives for such a path.
    rates = decode(path, "cm.req.prim_pktrate", where="cm.req")
    assert rates == 3 * decode(path, "pathrecord.rate", where="pathrecord.rate != 0")
    # The direction bit is set on the way back.
    assert {
        tuple(row)
        for row in decode(path, "smpdirected.d", "mad.method", where="smpdirected.d in {0, 1}")
    } == {("0", "1"), ("1", "129")}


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
