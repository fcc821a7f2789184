"""Lane files of 64b/66b through the RTL: good ones, faulty frames, and links that cannot lock."""

import json
import random

import pytest
from containers import roce, writes
from ethernet_lanes import CONTROL, IDLE, blocks_of, fault, four_lanes, one_lane, save
from support import decode, ibscope, objects, tshark

FRAMES = [roce(*packet).ljust(60, b"\0") for packet in writes(2)]
ACK = FRAMES[3]
LINKS = [("10g", one_lane), ("25g", one_lane), ("40g", four_lanes)]


def record_lanes(path, rate, *flags):
    command = ["record", "--protocol", "ethernet", "--rate", rate, "--replay", path, "-o", "out"]
    result = ibscope(*command, "--json", *flags)
    return json.loads(result.stdout), result.stderr


def events(where):
    return objects("decode", "out", "--where", where)


@pytest.mark.parametrize(("rate", "lanes"), LINKS)
def test_frames_with_the_shortest_gaps(tmp_path, rate, lanes):
    frames = [ACK + bytes(more) for more in range(32)]
    blocks = [
        block
        for number, frame in enumerate(frames)
        for block in blocks_of(frame, late=rate != "40g" and number % 3 == 0)
    ]
    summary, notices = record_lanes(save(tmp_path / "in", lanes(blocks), lanes(blocks)), rate)
    assert (summary["errors"], notices) == (0, "")
    for direction in 0, 1:
        assert decode("out", "frame", where=f"dir == {direction}") == [[f.hex()] for f in frames]
    assert f"{rate[:2]}GBASE-R" in {one["link_state"] for one in events("link_state")}


def changed(blocks, at, block):
    return [*blocks[:at], block, *blocks[at + 1 :]]


GOOD = blocks_of(ACK)
FLAWS = {
    "fcs": (blocks_of(ACK, fcs=0), ["fcs"], "crc_error"),
    "runt": (blocks_of(bytes(59)), ["length"], "packet_too_short_error"),
    "giant": (blocks_of(bytes(9217)), ["length"], "packet_too_error"),
    "icrc": (blocks_of(ACK[:-1] + bytes([ACK[-1] ^ 1])), ["icrc"], None),
    "header": (changed(GOOD, 3, ("00", GOOD[3][1])), ["code"], "symbol_error"),
    "preamble": (changed(GOOD, 0, (CONTROL, b"\x78" + 7 * b"\x55")), ["delimiter"], None),
    "no end": ([*blocks_of(bytes(68))[:-1], IDLE], ["delimiter"], "start_frame_delimiter_error"),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_faulty_frame_is_flagged_where_wireshark_shows_it(tmp_path, flaw):
    blocks, errors, flag = FLAWS[flaw]
    record_lanes(save(tmp_path / "in", one_lane([*GOOD, *blocks, *GOOD])), "10g")
    assert [one["errors"] for one in events("frame")] == [[], errors, []]
    assert decode("out", "frame.number", where=f"error.{errors[0]}") == [["2"]]
    if flag:
        assert tshark("out", f"frame.packet_flags_{flag}") == [["0"], ["1"], ["0"]]


@pytest.mark.parametrize("idles", range(2))
def test_what_is_no_frame_is_a_line_error_and_costs_no_other_frame(tmp_path, idles):
    lost_start = [(CONTROL, b"\x00" + GOOD[0][1][1:]), *GOOD[1:]]
    faults = [lost_start, GOOD[1:], blocks_of(b""), blocks_of(bytes(15)), GOOD[:1]]
    blocks = [block for one in faults for block in [*idles * [IDLE], *one, *GOOD, *4 * [IDLE]]]
    # A frame whose end is missing runs into the next one's start.
    blocks += [*GOOD[:-1], *GOOD]
    record_lanes(save(tmp_path / "in", one_lane(blocks)), "10g")
    assert decode("out", "frame", where="not error.delimiter and frame") == 6 * [[ACK.hex()]]
    assert len(events("line_error and error")) == len(faults)
    assert len(events("frame and error.delimiter")) == 1


@pytest.mark.parametrize(("rate", "lanes"), [LINKS[0], LINKS[2]])
def test_faults_and_the_loss_of_lock_are_link_states(tmp_path, rate, lanes):
    noise = 600 * [("11", bytes(8))]
    blocks = [*50 * [fault(1)], *200 * [IDLE], *50 * [fault(2), IDLE], *GOOD, *200 * [IDLE], *noise]
    record_lanes(save(tmp_path / "in", lanes(blocks)), rate)
    states = [one["link_state"] for one in events("link_state and dir == 0")]
    up = f"{rate[:2]}GBASE-R"
    states = states[states.index(up) :]
    assert states[:5] == [up, f"{up}, local fault", up, f"{up}, remote fault", up]
    assert any("no block lock" in state for state in states[5:])
    assert decode("out", "frame", where="frame") == [[ACK.hex()]]


def noise(seed):
    return f"{random.Random(seed).getrandbits(40_000):040000b}"


TRAFFIC = 40 * GOOD
FOUR = four_lanes(TRAFFIC)
HOPELESS = {
    "noise": ("10g", [noise(1)], "lane 0 has no block lock. That is noise"),
    "one noisy lane": ("40g", [*FOUR[:2], noise(2), FOUR[3]], "lane 2 has no block lock"),
    "missing lane": ("40g", [FOUR[0], None, *FOUR[2:]], "lane 1 has no signal"),
    "10g at 40g": ("40g", one_lane(TRAFFIC), "lanes 1, 2, 3 have no signal. The rate may be wrong"),
    "40g at 10g": ("10g", FOUR, "do not descramble. The rate may be wrong"),
    "four links of 10g": ("40g", 4 * one_lane(TRAFFIC), "have no alignment marker"),
    "one lane twice": ("40g", [*FOUR[:3], FOUR[0]], "lanes 0, 3 have the same alignment marker"),
    "skew": ("40g", [*FOUR[:3], noise(3)[:2500] + FOUR[3]], "more than 180 ns apart"),
}


@pytest.mark.parametrize("case", HOPELESS)
def test_a_link_that_cannot_lock_says_why_and_gives_no_frame(tmp_path, case):
    rate, lanes, cause = HOPELESS[case]
    summary, notices = record_lanes(save(tmp_path / "in", lanes, lanes), rate)
    assert (summary["packets"], summary["errors"]) == (0, 0)
    assert notices.count("got no lock") == notices.count(cause) == 2


def test_the_host_can_correct_an_inverted_lane(tmp_path):
    lanes = [*FOUR[:3], FOUR[3].translate(str.maketrans("01", "10"))]
    path = save(tmp_path / "in", lanes)
    assert "lane 3 has no alignment marker" in record_lanes(path, "40g")[1]
    assert record_lanes(path, "40g", "--polarity", "3")[0]["packets"] == 40


def test_without_the_protocol_the_message_asks_for_it(tmp_path):
    result = ibscope("record", "--replay", save(tmp_path / "in", FOUR), "-o", "out")
    assert "needs --protocol" in result.stderr
