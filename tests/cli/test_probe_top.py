"""A generated top, in its small form, in a Verilator bench that is built from an install."""

import pytest
from probe_player import Player, frames, traffic
from probes import install, run
from support import decode, objects


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("install"))


@pytest.fixture(scope="module")
def player(prefix, tmp_path_factory):
    return Player(prefix, tmp_path_factory.mktemp("player"), data_bytes=8)


@pytest.mark.parametrize("periods", [(10, 10), (10, 3), (97, 10), (10, 13)])
def test_it_gives_the_frames_of_the_waveform_at_any_clock_ratio(player, periods):
    cycles = traffic(periods[1], 2000, load=0.08)
    cycles[len(cycles)] = {"valid": 1, "addr": len(cycles)}
    assert player.play(cycles, periods) == 0
    assert frames("top.pcapng") == frames("waves.pcapng")
    assert len(frames("top.pcapng")) > 150
    resets = [
        decode(one, "frame.time_relative", where="link_state")
        for one in ("top.pcapng", "waves.pcapng")
    ]
    assert resets[0][-3:] == resets[1][-3:] != []


@pytest.mark.parametrize(
    "periods, count", [((10, 10), 1000), ((3, 10), 2000), ((1, 40), 3000), ((40, 10), 6000)]
)
def test_what_it_cannot_hold_is_counted_in_gaps(player, periods, count):
    lost = player.play(traffic(count, count, load=0.9), periods)
    sent, kept = frames("waves.pcapng"), frames("top.pcapng")
    gaps = objects("decode", "top.pcapng", "--where", "gap")
    assert 0 < lost == len(sent) - len(kept) == sum(gap.get("lost", 0) for gap in gaps)
    remaining = iter(sent)
    assert all(frame in remaining for frame in kept)


def test_it_records_again_after_a_burst_that_it_could_not_hold(player):
    cycles = {
        at: {"valid": int(at % 10 == 0 or 5000 < at < 5300), "addr": at} for at in range(9000)
    }
    assert player.play(cycles, (4, 10)) > 0
    assert frames("top.pcapng")[-200:] == frames("waves.pcapng")[-200:]


def test_the_small_form_triggers_in_a_ring_that_it_overwrites(player):
    cycles = traffic(1, 30000, load=0.1)
    wanted = [at for at, cycle in cycles.items() if cycle["valid"] and "rst" not in cycle][-50]
    player.play(cycles, (10, 10), f"tx then req.addr == {wanted}")
    assert decode("top.pcapng", "req.addr", where="trigger") == [[str(wanted)]]
    kept = frames("top.pcapng")
    assert 100 < len(kept) < 2048 and kept == frames("waves.pcapng")[-len(kept) :]


def test_the_installed_example_of_the_bare_engine_configures(prefix, tmp_path):
    example = prefix / "share/doc/ibscope/examples/own_bench"
    run("cmake", "-G", "Ninja", "-S", example, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path, "--target", "CMakeFiles/own_bench.dir/main.cpp.o")
    assert list(tmp_path.rglob("main.cpp.o"))
