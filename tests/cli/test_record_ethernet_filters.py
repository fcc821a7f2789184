"""Ethernet's fields, in `decode` and in the RTL's filter, against Wireshark."""

import ipaddress
import os
import random
import struct

import pytest
from containers import ETHERNET, pcap
from packets import ACK, aeth, transport
from support import decode, ibscope, objects, record, tshark
from wireshark import selections

HEADERS = ["eth", "vlan", "ieee8021ad", "ip", "ipv6", "udp", "macc"]


def random_frame(draw):
    def few(count):
        return bytes(draw.choice([0, 1, 2, 0x80, 0xFF]) for _ in range(count))

    kind = draw.choice(["ip", "ip", "ip", "ipv6", "ipv6", "pfc", "pause", "arp", "llc"])
    is_udp = draw.random() < 0.8
    if not is_udp:
        body = bytes(8)
    elif draw.random() < 0.7:
        body = transport(draw.choice([ACK, 0x81]), 0x21, draw.randrange(4), aeth()) + bytes(4)
        body = (
            struct.pack(">HHH", draw.randrange(49152, 49156), 4791, 8 + len(body)) + few(2) + body
        )
    else:
        body = (
            struct.pack(">HHH", *draw.choices([40000, 40001, 49152], k=2), 12) + few(2) + bytes(4)
        )
    following = 17 if is_udp else 253
    if kind == "ip":
        options = draw.choice([0, 0, 1, 10]) * 4 * b"\x01"
        flags = draw.choice([0, 0x4000, 0x4000, 0x4000, 0x8000, 0x2000, 0x0005])
        length = 20 + len(options) + len(body)
        head = bytes([0x45 + len(options) // 4]) + few(1)
        head += (
            struct.pack(">HHH", length, draw.getrandbits(16), flags) + few(1) + bytes([following])
        )
        ethertype, rest = (
            0x0800,
            head + few(2) + b"\xc0\0" + few(2) + b"\xc0\0" + few(2) + options + body,
        )
    elif kind == "ipv6":
        head = (
            bytes([0x60 + draw.randrange(16)]) + few(3) + struct.pack(">HB", len(body), following)
        )
        hosts = [b"\xfd" + few(1) + bytes(12) + few(2) for _ in range(2)]
        ethertype, rest = 0x86DD, head + few(1) + b"".join(hosts) + body
    elif kind == "llc":
        ethertype, rest = 46, b"\x10\x10\x03"
    else:
        ethertype, rest = {
            "pfc": (0x8808, b"\1\1\0" + few(17)),
            "pause": (0x8808, b"\0\1" + few(2)),
            "arp": (0x0806, bytes.fromhex("0001 0800 0604 0001") + few(20)),
        }[kind]
    tags = (
        []
        if kind == "llc"
        else draw.choice([[], [], [0x8100], [0x8100] * 2, [0x88A8, 0x8100], [0x9100, 0x8100]])
    )
    head = b"".join(bytes([draw.choice([0, 2, 3]), 0x54, 0, 0]) + few(2) for _ in range(2))
    head += b"".join(struct.pack(">H", tag) + few(2) for tag in tags)
    return (head + struct.pack(">H", ethertype) + rest).ljust(60, b"\0")


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    draw = random.Random(1)
    path = tmp_path_factory.mktemp("frames") / "in.pcap"
    return pcap(path, ETHERNET, [random_frame(draw) for _ in range(300)])


@pytest.fixture(scope="module")
def fields():
    return {
        field["name"]: field
        for field in objects("fields")
        if "." in field["name"] and field["name"].split(".")[0] in HEADERS
    }


def in_decimal(cell):
    return ",".join(
        str(int(part, 16)) if part.startswith("0x") else part for part in cell.split(",")
    )


def test_every_field_is_printed_as_tshark_has_it(frames, fields):
    assert len(fields) > 65
    ours, theirs = decode(frames, *fields), tshark(frames, *fields)
    for column, name in enumerate(fields):
        values = [row[column] for row in ours]
        assert any(values) and values == [in_decimal(row[column]) for row in theirs], name


def random_test(draw, fields, values):
    name = draw.choice(list(fields))
    value, other = draw.choice(values[name]), draw.choice(values[name])
    kind, bits = fields[name]["type"], fields[name]["bits"]
    forms = [f"{name} == {value}", f"{name} != {value}", name.split(".")[0], name]
    if kind in ("ipv4", "gid"):
        length = draw.randrange(bits + 1)
        forms += [
            f"{name} {relation} {ipaddress.ip_network((value, length), strict=False)}"
            for relation in ("==", "!=")
        ]
    if kind == "mac":
        forms.append(f"{name}[4:2] == {value[12:]}")
    if bits > 1:
        forms += [
            f"{name} {draw.choice(['<', '<=', '>', '>='])} {value}",
            f"{name} in {{{value}, {other}}}",
        ]
    if bits > 1 and kind == "integer":
        mask = draw.randrange(1, 1 << bits)
        forms += [
            f"{name} & {mask}",
            f"{name} & {mask} == {int(value) & mask}",
            f"{name} in {{0..{value}}}",
        ]
    return draw.choice(forms)


def random_expression(draw, fields, values, depth):
    if depth == 0:
        return random_test(draw, fields, values)
    left, right = (random_expression(draw, fields, values, draw.randrange(depth)) for _ in range(2))
    return draw.choice(
        [f"({left}) and ({right})", f"({left}) or ({right})", f"({left}) and not ({right})"]
    )


def test_the_rtl_keeps_what_wireshark_selects(frames, fields):
    draw = random.Random(os.environ.get("IBSCOPE_SEED", 1))
    columns = zip(fields, zip(*decode(frames, *fields), strict=True), strict=True)
    values = {
        name: [part for cell in cells if cell for part in cell.split(",")]
        for name, cells in columns
    }
    expressions = [random_expression(draw, fields, values, draw.randrange(3)) for _ in range(200)]
    expressions += [
        "infiniband",
        "frame[12:2] == 81:00",
        "frame.len == 60",
        "frame contains 54:00:00:ff",
    ]
    sent = [row[0] for row in decode(frames, "frame")]
    chosen = selections(frames, expressions)
    assert sum(0 < len(numbers) < len(sent) for numbers in chosen) > 150
    for number, (expression, numbers) in enumerate(zip(expressions, chosen, strict=True)):
        assert [
            int(row[0]) for row in decode(frames, "frame.number", where=expression)
        ] == numbers, expression
        rate = ["10g", "25g", "40g"][number % 3]
        record(frames, "out", "--drop", f"not ({expression})", "--timing", "packed", "--rate", rate)
        assert [row[0] for row in decode("out", "frame")] == [sent[n - 1] for n in numbers], (
            expression
        )


def test_our_own_names(frames):
    ours = ["cnp", "pfc", "pause"]
    theirs = ["infiniband.bth.opcode == 0x81", "macc.opcode == 0x101", "macc.opcode == 1"]
    for name, numbers in zip(ours, selections(frames, theirs), strict=True):
        assert [int(row[0]) for row in decode(frames, "frame.number", where=name)] == numbers != []
        assert record(frames, "out", "--drop", name)["dropped"] == len(numbers)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("ip.src == 192.0.2.0/33", "a length from 0 to 32"),
        ("ip.src > 192.0.2.0/24", "only with == and !="),
        ("eth.src == 52:54:00", "not an address such as"),
        ("udp.port == ip.id", "both source and destination"),
    ],
)
def test_a_bad_expression_is_explained(frames, expression, cause):
    assert cause in ibscope("decode", frames, "--where", expression, status=2).stderr
