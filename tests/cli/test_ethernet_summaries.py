"""What `decode`, `info` and `report usage` say of the frames of an Ethernet link."""

import struct

import pytest
from containers import ETHERNET, ethernet, interface, ipv4, ipv6, packet_block, pcap, pcapng, udp
from ethernet_congestion import US, Capture, mac, mac_control, pfc
from support import decode, ibscope, objects, report

BAD_CRC = 1 << 24
ENDS = "02:00:00:00:00:01>02:00:00:00:00:02"


def frame(kind, body):
    return mac(2) + mac(1) + struct.pack(">H", kind) + body


def tlv(kind, value):
    return struct.pack(">H", kind << 9 | len(value)) + value


ARP = struct.pack(">HHBBH", 1, 0x800, 6, 4, 1) + mac(1) + b"\x0a\0\0\1" + bytes(6) + b"\x0a\0\0\2"
LLDP = tlv(2, b"\x05swp3") + tlv(5, b"leaf\x1b[2J") + tlv(127, b"\0\x80\xc2\x0b\x08\x18")
SYN = struct.pack(">HHIIBB", 40000, 22, 0, 0, 0x50, 2) + bytes(6)
SUMMARIES = {
    pfc(
        1, {3: 500, 4: 0}
    ): "pfc  from 02:00:00:00:00:01  priority 3 for 500 quanta, priority 4 resume",
    mac_control(1, b"\0\1\0\x20"): "pause  from 02:00:00:00:00:01  for 32 quanta",
    mac_control(1, b"\0\2"): "mac_control  from 02:00:00:00:00:01  opcode 0x0002",
    frame(0x0806, ARP): f"arp  {ENDS}  10.0.0.1 asks for 10.0.0.2",
    frame(0x8100, b"\x60\x07\x08\x06" + ARP): f"arp  {ENDS}  vlan 7  10.0.0.1 asks for 10.0.0.2",
    frame(0x88CC, LLDP): rf"lldp  {ENDS}  port 'swp3'  system 'leaf\x1b[2J'  pfc on 3,4",
    ethernet(ipv4(6, SYN)): "tcp  192.0.2.8>192.0.2.9  port 40000>22  syn",
    ethernet(ipv6(17, udp(53, b""))): "udp  fd00::8>fd00::9  port 49200>53",
    ethernet(ipv4(17, bytes(8), fragment=5)): "udp  192.0.2.8>192.0.2.9  fragment",
    ethernet(ipv4(1, b"\x08\0\0\0")): "icmp  192.0.2.8>192.0.2.9  echo request",
    ethernet(b"\x45\x03" + ipv4(89, b"")[2:]): "ipv4  192.0.2.8>192.0.2.9  protocol 89  CE",
    frame(38, b"\x42\x42\x03"): f"llc  {ENDS}  spanning tree",
    frame(0x1234, b"?"): f"ethernet  {ENDS}  type 0x1234",
    mac(2): "short",
}


def test_each_frame_has_a_line_however_it_is_cut(tmp_path):
    path = pcap(tmp_path / "t", ETHERNET, SUMMARIES)
    assert [row[0] for row in decode(path, "summary")] == list(SUMMARIES.values())
    cut = [one[:length] for one in SUMMARIES for length in range(1, len(one))]
    lines = ibscope("decode", pcap(tmp_path / "cut", ETHERNET, cut)).stdout.splitlines()
    assert len(lines) == len(cut) and all(line.isprintable() for line in lines)


def test_roce_shows_its_marks_and_outer_headers(tmp_path):
    capture = Capture()
    capture.send(0, priority=3, marked=True)
    capture.cnp(US)
    path = capture.save(tmp_path / "t")
    assert decode(path, "summary", "src", "dst") == [
        [
            "rc.send_only  192.0.2.1>192.0.2.9  qp 0x121  psn 135169  CE",
            "192.0.2.1",
            "192.0.2.9/0x121",
        ],
        ["cnp  192.0.2.9>192.0.2.1  qp 0x21  psn 0", "192.0.2.9", "192.0.2.1/0x21"],
    ]
    fields = {"eth.src": "02:00:00:00:00:01", "vlan.priority": 3, "ip.dsfield.ecn": 3}
    assert objects("decode", path)[0].items() >= fields.items()
    assert "udp.dstport" in ibscope("decode", path, "--detail").stdout


def test_a_bad_link_crc_is_called_fcs(tmp_path):
    path = pcapng(tmp_path / "t", interface(1), packet_block(0, pfc(1, {3: 5}), flags=BAD_CRC | 1))
    assert ibscope("decode", path).stdout.endswith("ERROR fcs\n")
    assert "Errors        fcs 1" in ibscope("info", path).stdout
    assert "fcs error" in ibscope("verify", path, status=1).stdout
    assert [one["kind"] for one in report("errors", path)["kinds"]] == ["fcs"]
    assert report("congestion", path)["pauses"] == []


@pytest.mark.parametrize("gbps", [1, 25, 800])
def test_usage_counts_every_frame(gbps, tmp_path):
    capture = Capture()
    capture.send(0)
    capture.add(10 * US, 0, frame(0x0806, ARP))
    capture.pfc(20 * US, {3: 0})
    found = report("usage", capture.save(tmp_path / "t"), "--rate", f"{gbps}G")
    seconds = 20e-6 + 8 * 84 / gbps / 1e9
    assert [(one["packets"], one["bytes"]) for one in found["directions"]] == [(2, 164), (1, 60)]
    wire_bits = 8 * (122 + 60 + 2 * 24)
    assert found["directions"][0]["utilisation"] == pytest.approx(wire_bits / seconds / gbps / 1e9)
