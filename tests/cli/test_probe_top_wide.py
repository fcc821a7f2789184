"""A generated top with the wide engine, on a stream of 512 bits."""

import random

import pytest
from probe_player import Player, frames, traffic
from probes import beats_of, install
from support import decode


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    prefix = install(tmp_path_factory.mktemp("install"))
    return Player(prefix, tmp_path_factory.mktemp("player"), data_bytes=64)


@pytest.mark.parametrize("periods", [(10, 10), (97, 10)])
def test_it_gives_the_frames_of_the_waveform_even_with_holes_in_keep(player, periods):
    cycles, chance = traffic(periods[0], 2000, load=0.2, data_bytes=64), random.Random(1)
    for cycle in cycles.values():
        if "tkeep" in cycle and chance.random() < 0.02:
            cycle["tkeep"] &= ~(7 << chance.randrange(64))
    cycles[len(cycles)] = {"valid": 1, "addr": len(cycles)}
    assert player.play(cycles, periods) == 0
    assert frames("top.pcapng") == frames("waves.pcapng")
    assert len(decode("top.pcapng", "frame.number", where="tx")) > 50


def test_it_keeps_up_with_a_stream_at_nine_tenths_of_its_own_clock(player):
    packets = [random.Random(seed).randbytes(2048) for seed in range(60)]
    beats = [{"valid": 1}] + [beat for packet in packets for beat in beats_of(packet, 64)]
    assert (
        player.play(
            dict(enumerate(beats)), (11, 10), f"payload[70:3] == {packets[50][70:73].hex(':')}"
        )
        == 0
    )
    assert decode("top.pcapng", "payload", where="tx") == [[packet.hex()] for packet in packets]
    assert decode("top.pcapng", "frame.number", where="trigger") == [["52"]]


def test_it_remembers_and_compares_with_only_four_comparators(player):
    trigger = """
        state first { on frame -> remember a = req.mixed, remember b = req.id + 17, goto second }
        state second { on req.id == $b -> trigger }"""
    cycles = {at: {"valid": 1, "id": (at + 20) % 32} for at in range(100)}
    assert player.play(cycles, (97, 10), trigger) == 0
    assert decode("top.pcapng", "frame.number", "req.id", where="trigger") == [["18", "5"]]
