"""What a capture lost, cut or merged is not the link's fault, and what it flagged is an error."""

import struct

import containers as make
import pytest
from containers import ERF, ETHERNET, INFINIBAND, erf, native, packet_block, pcap, pcapng, roce
from packets import Trace, mad
from support import ROOT, decode, faults, ibscope, level, objects, report, tshark

WRITES = make.writes()
KEPT = [index for index in range(16) if not 5 <= index < 9]
TOOLS = ["editcap", "mergecap", "tshark"]


def info(path):
    return objects("info", path)[0]


def exported(path, ending):
    out = path.with_name(f"{path.name}.{ending}")
    ibscope("export", path, "-o", out)
    return out


def erf_records(indexes=range(16), flags=None, lost=None):
    return [
        erf(
            index,
            native(*WRITES[index]),
            flags=WRITES[index][0] | (flags or {}).get(index, 0),
            lost=(lost or {}).get(index, 0),
        )
        for index in indexes
    ]


def directions(path):
    return "".join(direction for (direction,) in decode(path, "dir"))


def test_the_loss_counter_is_a_gap_in_every_copy(tmp_path):
    assert "psn_order" in faults(pcap(tmp_path / "unreported", ERF, erf_records(KEPT)))
    records = erf_records(KEPT, lost={9: 4})
    path = pcap(tmp_path / "lossy", ERF, records)
    (tmp_path / "raw").write_bytes(b"".join(records))
    ours = exported(path, "pcapng")
    copies = [make.saved_again(path, "mergecap"), make.saved_again(ours, "editcap")]
    for one in [path, tmp_path / "raw", ours, exported(path, "pcap"), *copies]:
        assert (info(one)["gaps"], info(one)["lost"], faults(one)) == (1, 4, {}), one
    kinds = [entry["kind"] for entry in objects("decode", path, "--all")]
    assert kinds == 5 * ["data_packet"] + ["gap"] + 7 * ["data_packet"]


@pytest.mark.parametrize("kind, lost", [(2, 16 * 3), (11, 0), (16, 0), (20, 0)])
def test_a_colour_is_no_loss(kind, lost, tmp_path):
    records = [erf(index, roce(*one), kind, lost=3) for index, one in enumerate(WRITES)]
    summary = info(pcap(tmp_path / "t", ERF, records))
    assert (summary["packets"], summary["lost"]) == (16, lost)


def test_drop_counts_of_pcapng(tmp_path):
    def lossy(name, dropped, *more):
        blocks = [packet_block(i, roce(*WRITES[i]), dropped=dropped * (i == 9)) for i in KEPT]
        return pcapng(tmp_path / name, make.interface(ETHERNET), *blocks, *more)

    assert "psn_order" in faults(lossy("unreported", 0, make.statistics(0)))
    placed = lossy("placed", 4, make.statistics(4))
    assert (info(placed)["gaps"], info(placed)["omissions"]["packets"]) == (1, None)
    unplaced = lossy("unplaced", 0, make.statistics(1), make.statistics(4))
    for path in (placed, unplaced):
        ours = exported(path, "pcapng")
        assert info(path)["lost"] == info(ours)["lost"] == 4
        for one in (
            path,
            ours,
            exported(path, "pcap"),
            *(make.saved_again(ours, t) for t in TOOLS),
        ):
            assert faults(one) == {}, one


def test_a_flagged_frame_stays_bad_and_the_others_good(tmp_path):
    records = erf_records(flags={5: 0x10, 8: 0x10})
    records[8] = records[8][:-1] + bytes([records[8][-1] ^ 1])
    path = pcap(tmp_path / "t", ERF, records)
    ours = exported(path, "pcapng")
    replayed = tmp_path / "replayed.pcapng"
    ibscope("record", "--device", "model", "--replay", path, "-o", replayed)
    for one in (path, ours, replayed, exported(ours, "pcap"), make.saved_again(ours, "editcap")):
        assert decode(one, "frame.number", "error.ebp", "error.vcrc", where="error") == [
            ["6", "1", "0"],
            ["9", "0", "1"],
        ], one


def test_error_flags_of_pcapng(tmp_path):
    flags = {1: 1 << 24, 2: 1 << 25, 4: 1 << 31, 5: 1 << 16}
    blocks = [packet_block(i, roce(*one), flags=flags.get(i, 0)) for i, one in enumerate(WRITES)]
    path = pcapng(tmp_path / "t", make.interface(ETHERNET), *blocks)
    assert tshark(path, "frame.number", where="frame.packet_flags_crc_error == 1") == [["2"]]
    for one in (path, make.saved_again(exported(path, "pcapng"), "editcap")):
        errors = [entry["errors"] for entry in objects("decode", one)]
        assert errors == [[], ["fcs"], ["length"], [], ["code"]] + 11 * [[]]


@pytest.mark.parametrize("flags, wanted", [((2, 1), "1110"), ((1, 2), "0001"), ((1, 1), "0001")])
def test_direction_flags_of_pcapng(flags, wanted, tmp_path):
    blocks = [packet_block(i, roce(*one), flags=flags[one[0]]) for i, one in enumerate(WRITES)]
    path = pcapng(tmp_path / "t", make.interface(ETHERNET), *blocks)
    assert directions(path) == directions(exported(path, "pcapng")) == 4 * wanted


CUTS = {
    "plain": (ETHERNET, lambda i, one: roce(*one)[:128]),
    "two bytes": (ETHERNET, lambda i, one: roce(*one)[:-2]),
    "ipv6": (ETHERNET, lambda i, one: make.ethernet(make.roce_ip(*one, make.ipv6))[:128]),
    "inside erspan": (ETHERNET, lambda i, one: make.erspan2(roce(*one)[:128])),
    "before a trailer": (ETHERNET, lambda i, one: make.erspan2(roce(*one)[:-8]) + bytes(16)),
    "outside erspan": (ETHERNET, lambda i, one: make.erspan2(roce(*one))[:160]),
    "with an fcs": (0x2400_0000 | ETHERNET, lambda i, one: roce(*one)[:-4] + b"fcs!"),
    "infiniband": (INFINIBAND, lambda i, one: native(*one)[:128]),
    "erf": (ERF, lambda i, one: erf(i, native(*one)[:128], flags=one[0] | 8 * (1 - one[0]))),
}


@pytest.mark.parametrize("name", CUTS)
def test_frames_that_a_mirror_cut(name, tmp_path):
    link_type, cut = CUTS[name]
    path = pcap(tmp_path / "t", link_type, [cut(i, one) for i, one in enumerate(WRITES)])
    for one in (path, exported(path, "pcapng")):
        assert faults(one) == {}
        assert [row["bytes"] for row in level(one, "transport")] == 4 * [768]


def test_a_wrong_length_is_no_cut(tmp_path):
    def claiming(more_in_ip, more_in_udp):
        packet = bytearray(make.roce_ip(*WRITES[0])[:-4])
        struct.pack_into(">H", packet, 2, len(packet) + 4 + more_in_ip)
        struct.pack_into(">H", packet, 24, len(packet) - 16 + more_in_udp)
        return make.ethernet(make.with_icrc(bytes(packet)))

    frames = [claiming(0, 0), claiming(8, 8), claiming(8, 0)[:128], claiming(3, 3)[:128]]
    path = pcap(tmp_path / "roce", ETHERNET, frames)
    assert decode(path, "error.length") == [["0"], ["1"], ["1"], ["1"]]
    path = pcap(tmp_path / "tap", ERF, [erf(0, native(*WRITES[0])[:128])])
    assert decode(path, "error.length") == [["1"]]


@pytest.mark.parametrize("link_type", [ERF, INFINIBAND])
def test_ibdump_has_two_directions(link_type, tmp_path):
    # LID 5 is the host, and its peers lie on both sides of it.
    packets = [native(*one, (5, peer)) for peer in (9, 2) for one in make.writes(1)]
    frames = [erf(i, one) for i, one in enumerate(packets)] if link_type == ERF else packets
    path = pcap(tmp_path / "t", link_type, frames)
    ibscope("record", "--device", "model", "--replay", path, "-o", tmp_path / "replayed.pcapng")
    for one in (path, tmp_path / "replayed.pcapng", exported(path, "pcap")):
        assert directions(one) == "00010001"


def test_ibdump_of_a_sweep_has_two_directions(tmp_path):
    trace = Trace()
    for method in (0x01, 0x81):
        trace.mad(0, mad(0x81, method, 0x11))
    packets = [make.infiniband(0xFFFF, 0xFFFF, frame[3][8:-6], 15) for frame in trace.frames]
    assert directions(pcap(tmp_path / "t", INFINIBAND, packets)) == "01"


def test_a_tap_keeps_its_directions(tmp_path):
    records = [erf(i, native(*one), flags=1 - one[0]) for i, one in enumerate(WRITES)]
    assert directions(pcap(tmp_path / "t", ERF, records)) == 4 * "1110"


@pytest.mark.parametrize("tool", TOOLS)
def test_erf_stamps_outlast_coarse_blocks(tool, tmp_path):
    def times(path):
        return [int(text.replace(".", "")) for (text,) in decode(path, "frame.time_epoch")]

    saved = make.saved_again(pcap(tmp_path / "t", ERF, erf_records()), tool)
    assert times(saved) == [make.time_of(index) for index in range(16)]
    shifted = make.saved_again(saved, "editcap", "-t", "1")
    assert times(shifted) == [make.time_of(index) + 10**9 for index in range(16)]


def test_usage_leaves_out_the_time_of_a_gap_and_the_headers_of_a_mirror(tmp_path):
    frame = roce(*WRITES[1])
    indexes = [*range(100), *range(5000, 5100)]
    blocks = [
        packet_block(index, make.erspan2(frame) + bytes(12), dropped=4900 * (index == 5000))
        for index in indexes
    ]
    path = pcapng(tmp_path / "t", make.interface(ETHERNET), *blocks)
    usage = report("usage", path, "--gbps", 10, "--interval", "1ms")
    true = pytest.approx((len(frame) + 24) * 0.8 / make.STEP_NS, rel=0.02)
    assert usage["directions"][0]["utilisation"] == true
    shares = [point["utilisation_0"] for point in usage["series"]["points"]]
    assert shares[:11] == [true] + 10 * [None]


def test_the_stored_sample_of_what_outlasts_editcap():
    stored = info(ROOT / "tests/formats/omitted-v1.pcapng")
    assert (stored["packets"], stored["gaps"], stored["lost"]) == (9, 1, 0)
    assert [kind for kind, why in stored["omissions"].items() if why] == ["packets"]
