"""Compares what ibscope reads and writes with what Wireshark finds there."""

import functools
import json
import socket
import subprocess
from decimal import Decimal

from support import decode, objects, tshark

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


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@functools.cache
def common_fields():
    """The type of each field that both programs have, by our name for it."""
    theirs = {line.split("\t")[2] for line in output_of("tshark", "-G", "fields").splitlines()}
    return {
        field["name"]: field["type"]
        for field in objects("fields")
        if f"infiniband.{field['name']}" in theirs and "." in field["name"]
    }


def as_we_print(text, kind="integer"):
    # Wireshark lists some fields twice.
    if len(set(text.split(","))) == 1:
        text = text.split(",")[0]
    if kind == "gid" and len(text) == 32 and ":" not in text:
        return socket.inet_ntop(socket.AF_INET6, bytes.fromhex(text))
    if kind != "integer" or "," in text:
        return text
    return str(int(text, 16)) if text.startswith("0x") else text


def assert_fields_agree(path):
    """Compares all common fields of each frame, and gives the names of those that had a value."""
    kinds = common_fields()
    names = [name for name in kinds if name not in DIFFERENT]
    theirs = tshark(path, *(f"infiniband.{name}" for name in names))
    seen = set()
    for frame, (our_row, their_row) in enumerate(zip(decode(path, *names), theirs, strict=True), 1):
        for name, ours, text in zip(names, our_row, their_row, strict=True):
            if text or name not in OPTIONAL:
                assert ours == as_we_print(text, kinds[name]), (frame, name)
            if ours and text:
                seen.add(name)
    times = ["frame.number", "frame.len", "frame.time_epoch", "frame.time_relative"]
    assert decode(path, *times) == tshark(path, *times)
    return seen


def assert_ipoib_agrees(path):
    theirs = tshark(path, "ip.src", "ipv6.src", "arp.src.proto_ipv4")
    assert all(any(column) for column in zip(*theirs, strict=True))
    for (ours,), sources in zip(decode(path, "decoded"), theirs, strict=True):
        assert ours.startswith("IPoIB") == any(sources)
        assert not any(sources) or f" {''.join(sources)} " in ours


def assert_handshakes_agree(path, connections):
    for side, name in enumerate(["req", "rep"]):
        message = f"infiniband.cm.{name}"
        theirs = tshark(path, "frame.number", f"{message}.localqpn", where=message)
        ours = [[one["handshake"][name], one["ends"][side]["qp"]] for one in connections]
        assert ours == [[int(frame), int(qp, 16)] for frame, qp in theirs] != []


def selections(path, filters):
    """The numbers of the frames that each display filter selects.

    sharkd is Wireshark's engine as a server, so it starts once for all of them.
    """
    calls = [("load", {"file": str(path)}), *(("frames", {"filter": one}) for one in filters)]
    requests = "".join(
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"
        for number, (method, params) in enumerate(calls, 1)
    )
    _, *answers = map(json.loads, output_of("sharkd", "-", input=requests).splitlines())
    return [[frame["num"] for frame in answer["result"]] for answer in answers]


def wire_bytes(path):
    frames = json.loads(output_of("tshark", "-r", path, "-T", "json", "-x", "-j", "frame"))
    return [frame["_source"]["layers"]["frame_raw"][0] for frame in frames]


def assert_same_packets(source, out):
    """The same bytes and directions, and each time to within 100 ns."""
    assert wire_bytes(out) == wire_bytes(source) != []
    fields = ["erf.flags.cap", "frame.len", "frame.time_epoch"]
    for sent, seen in zip(tshark(source, *fields), tshark(out, *fields), strict=True):
        assert sent[:2] == seen[:2]
        assert abs(Decimal(sent[2]) - Decimal(seen[2])) <= Decimal("100e-9")


def assert_same_frames(source, out):
    """The same for a network's frames, which their sender pads to 60 bytes."""
    assert wire_bytes(out) == [frame.ljust(120, "0") for frame in wire_bytes(source)] != []
    fields = ["frame.time_epoch", "frame.protocols", "_ws.col.Info"]
    latest = 0
    for sent, seen in zip(tshark(source, *fields), tshark(out, *fields), strict=True):
        assert sent[1:] == seen[1:]
        # A host's capture may go back in time, which a link cannot.
        latest = max(latest, Decimal(sent[0]))
        assert abs(latest - Decimal(seen[0])) <= Decimal("100e-9")
