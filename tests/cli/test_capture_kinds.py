"""Tunnels, link types and compression that ordinary captures come in."""

import gzip
import subprocess

import containers as make
import pytest
from containers import ERF, ETHERNET, erspan2, erspan3, ethernet, gre, ipv4, ipv6, pcap, vxlan
from support import decode, faults, ibscope, level, objects, tshark

WRITES = make.writes()
FRAMES = [make.roce(*one) for one in WRITES]
FIELDS = ["frame.number", "infiniband.bth.opcode", "infiniband.bth.psn"]


def expect_the_writes(path):
    assert decode(path, *FIELDS) == tshark(path, *FIELDS)
    assert [(row["bytes"], row["status"]) for row in level(path, "transport")] == 4 * [(768, "ok")]
    assert faults(path) == {}


def tagged(frame):
    return frame[:12] + b"\x81\x00\x00\x07" + frame[12:]


TUNNELS = {
    "erspan I": lambda frame: ethernet(ipv4(47, gre(0x88BE, frame))),
    "erspan II with tags": lambda frame: tagged(erspan2(tagged(frame))),
    "erspan III with a trailer": lambda frame: erspan3(frame + b"fcs!") + bytes(12),
    "erspan III with a subheader": lambda frame: erspan3(frame, flags=1),
    "gre": lambda frame: ethernet(ipv4(47, gre(0x0800, frame[14:], 0xB000))),
    "bridged gre": lambda frame: ethernet(ipv4(47, gre(0x6558, frame, 0x2000))),
    "ipv6 options": lambda frame: ethernet(
        ipv6(60, b"\x2f\0\x01\x04\0\0\0\0" + gre(0x0800, frame[14:]))
    ),
    "vxlan": vxlan,
    "nested": lambda frame: erspan3(erspan2(vxlan(vxlan(frame, ipv6), ipv6), ipv6), ipv6),
}


@pytest.mark.parametrize("name", TUNNELS)
def test_roce_in_a_tunnel(name, tmp_path):
    frames = [TUNNELS[name](frame) for frame in FRAMES]
    path = pcap(tmp_path / "t", ETHERNET, frames)
    expect_the_writes(path)
    assert decode(path, "ip.src", "dir")[2:4] == [["192.0.2.1", "0"], ["192.0.2.2", "1"]]
    spoilt = TUNNELS[name](FRAMES[5][:-1] + bytes([FRAMES[5][-1] ^ 1]))
    path = pcap(tmp_path / "faulty", ETHERNET, [*frames[:5], spoilt, *frames[6:9], *frames[10:]])
    assert faults(path)["crc"] == [6]


def test_erspan_of_ip_packets(tmp_path):
    path = pcap(tmp_path / "t", ETHERNET, [erspan3(frame[14:], flags=2 << 10) for frame in FRAMES])
    assert [row["bytes"] for row in level(path, "transport")] == 4 * [768]


def test_a_loss_inside_a_tunnel_is_found(tmp_path):
    frames = [erspan2(frame) for frame in FRAMES[:5] + FRAMES[6:]]
    assert "psn_order" in faults(pcap(tmp_path / "t", ETHERNET, frames))


def test_what_is_too_deep_or_too_short_is_another_protocol(tmp_path):
    deep = TUNNELS["nested"](vxlan(FRAMES[0]))
    later_fragment = ethernet(ipv4(47, gre(0x6558, FRAMES[0]), fragment=185))
    short = [TUNNELS["nested"](FRAMES[0])[:size] for size in range(0, 322, 3)]
    (info,) = objects("info", pcap(tmp_path / "t", ETHERNET, [deep, later_fragment, *short]))
    assert (info["packets"], info["other_frames"]) == (0, 2 + len(short))


@pytest.mark.parametrize("link_type, ip", [(228, ipv4), (229, ipv6)])
def test_link_types_of_ip(link_type, ip, tmp_path):
    expect_the_writes(pcap(tmp_path / "t", link_type, [make.roce_ip(*one, ip) for one in WRITES]))


def test_erf_records_of_ethernet(tmp_path):
    records = [make.erf(i, frame + b"fcs!", 2) for i, frame in enumerate(FRAMES)]
    records.insert(3, make.erf(3, bytes(24), kind=1))
    path = pcap(tmp_path / "t", ERF, records)
    (tmp_path / "raw").write_bytes(b"".join(records))
    for ending in ("pcap", "pcapng"):
        ibscope("export", path, "-o", tmp_path / f"out.{ending}")
    for name in ("t", "raw", "out.pcap", "out.pcapng"):
        expect_the_writes(tmp_path / name)


@pytest.mark.parametrize("link_type, dropped", [(0, 5), (105, 5), (147, 0)])
def test_frames_of_another_link_type(link_type, dropped, tmp_path):
    blocks = [make.packet_block(i, frame, on=1) for i, frame in enumerate(FRAMES)]
    for at in (4, 0):
        blocks.insert(at, make.packet_block(at, b"\2\0\0\0" + bytes(40), dropped=dropped))
    path = make.pcapng(tmp_path / "t", make.interface(link_type), make.interface(ETHERNET), *blocks)
    ibscope("export", path, "-o", tmp_path / "all.pcapng")
    for one in (path, tmp_path / "all.pcapng"):
        expect_the_writes(one)
        (info,) = objects("info", one)
        assert (info["other_frames"], info["gaps"]) == (2, 0)
    assert tshark(tmp_path / "all.pcapng", "frame.encap_type") == tshark(path, "frame.encap_type")
    ibscope("export", path, "--where", "infiniband", "-o", tmp_path / "roce.pcap")
    expect_the_writes(tmp_path / "roce.pcap")


def test_a_replay_names_the_frames_that_it_passes_over(tmp_path):
    blocks = [make.packet_block(i, make.native(*one)) for i, one in enumerate(WRITES)]
    blocks.insert(2, make.packet_block(2, FRAMES[0], on=1))
    interfaces = [make.interface(make.INFINIBAND), make.interface(ETHERNET)]
    path, out = make.pcapng(tmp_path / "t", *interfaces, *blocks), tmp_path / "out.pcapng"
    said = ibscope("record", "--device", "model", "--replay", path, "-o", out).stderr
    assert "1 of its frames are of another protocol" in said
    expect_the_writes(out)


@pytest.mark.parametrize("program", ["zstd", "lz4", "gzip"])
def test_compressed_files(program, tmp_path):
    def pack(data):
        if program == "gzip":
            return gzip.compress(data)
        return subprocess.run([program, "-c"], input=data, capture_output=True, check=True).stdout

    plain = pcap(tmp_path / "plain", ETHERNET, 200 * FRAMES)
    data, path = plain.read_bytes(), tmp_path / "packed"
    for packed in (pack(data), pack(data[:999]) + pack(data[999:])):
        path.write_bytes(packed)
        assert decode(path, *FIELDS) == decode(plain, *FIELDS)
    path.write_bytes(pack(data)[:-3])
    assert f"{program} stream is cut off" in ibscope("info", path, status=2).stderr
    path.write_bytes(pack(data)[:-1] + bytes([pack(data)[-1] ^ 1]))
    assert f"{program} stream is corrupt" in ibscope("info", path, status=2).stderr
    assert "ibscope export" in ibscope("mark", path, 1, "x", status=2).stderr
