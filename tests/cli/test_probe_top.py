"""A generated top, in its small form, in a Verilator bench that is built from an install."""

import random
from pathlib import Path

import pytest
from probes import beats_of, install, run
from support import ROOT, decode, objects, record
from upli import vcd

PROBE = ROOT / "tests/probe"
# In the order of a line for the player.
WIDTHS = dict(rst=1, valid=1, id=5, addr=40, tvalid=1, tdata=64, tkeep=8, tlast=1)
FIELDS = "dir", "req.id", "req.addr", "req.mixed", "tx.id", "payload", "error"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("install"))


def build(source, folder, prefix):
    run("cmake", "-G", "Ninja", "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)


@pytest.fixture(scope="module")
def player(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("player")
    build(PROBE, folder, prefix)
    return folder / "player"


def traffic(seed, count, load):
    """Each request has its cycle as its address. The bus is reset now and then."""
    chance, cycles, beats = random.Random(seed), {}, []
    while len(cycles) < count or beats:
        cycle = {"id": chance.getrandbits(5), "addr": len(cycles)}
        cycle["valid"] = int(chance.random() < load)
        if not beats and chance.random() < load / 4:
            beats = beats_of(chance.randbytes(chance.randint(1, 70)), 8)
        if beats and chance.random() < 0.7:
            cycle |= beats.pop(0)
        if chance.random() < 0.005:
            cycle["rst"], beats = 1, []
        cycles[len(cycles)] = cycle
    return cycles


def play(player, cycles, periods, *trigger):
    """Gives how many frames were lost. The trace is top.pcapng, and the waveform's waves.pcapng."""
    Path("bus.vcd").write_text(vcd(cycles, WIDTHS, period=10).replace(" addr $", " addr [41:2] $"))
    record("bus.vcd", "waves.pcapng", "--probe", PROBE / "player.toml")
    lines = (" ".join(f"{cycle.get(name, 0):x}" for name in WIDTHS) for cycle in cycles.values())
    return int(run(player, *periods, "top.pcapng", *trigger, input="\n".join(lines)))


def frames(trace):
    """With times that count from the first request's cycle."""
    time, cycle = map(int, decode(trace, "time_ns", "req.addr", where="req")[0])
    return [(int(at) - time + 10 * cycle, *rest) for at, *rest in decode(trace, "time_ns", *FIELDS)]


@pytest.mark.parametrize("periods", [(10, 10), (10, 3), (97, 10), (10, 13)])
def test_it_gives_the_frames_of_the_waveform_at_any_clock_ratio(player, periods):
    cycles = traffic(periods[1], 2000, load=0.08)
    cycles[len(cycles)] = {"valid": 1, "addr": len(cycles)}
    assert play(player, cycles, periods) == 0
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
    lost = play(player, traffic(count, count, load=0.9), periods)
    sent, kept = frames("waves.pcapng"), frames("top.pcapng")
    gaps = objects("decode", "top.pcapng", "--where", "gap")
    assert 0 < lost == len(sent) - len(kept) == sum(gap.get("lost", 0) for gap in gaps)
    remaining = iter(sent)
    assert all(frame in remaining for frame in kept)


def test_it_records_again_after_a_burst_that_it_could_not_hold(player):
    cycles = {
        at: {"valid": int(at % 10 == 0 or 5000 < at < 5300), "addr": at} for at in range(9000)
    }
    assert play(player, cycles, (4, 10)) > 0
    assert frames("top.pcapng")[-200:] == frames("waves.pcapng")[-200:]


def test_the_small_form_triggers_in_a_ring_that_it_overwrites(player):
    cycles = traffic(1, 30000, load=0.1)
    wanted = [at for at, cycle in cycles.items() if cycle["valid"] and "rst" not in cycle][-50]
    play(player, cycles, (10, 10), f"tx then req.addr == {wanted}")
    assert decode("top.pcapng", "req.addr", where="trigger") == [[str(wanted)]]
    kept = frames("top.pcapng")
    assert 100 < len(kept) < 2048 and kept == frames("waves.pcapng")[-len(kept) :]


def test_the_installed_example_of_the_bare_engine_configures(prefix, tmp_path):
    example = prefix / "share/doc/ibscope/examples/own_bench"
    run("cmake", "-G", "Ninja", "-S", example, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path, "--target", "CMakeFiles/own_bench.dir/main.cpp.o")
    assert list(tmp_path.rglob("main.cpp.o"))
