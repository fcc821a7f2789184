"""Builds tests/probe against an install, and plays a bus into its generated top."""

import random
from pathlib import Path

from probes import beats_of, run
from support import ROOT, decode, record
from upli import vcd

PROBE = ROOT / "tests/probe"
FIELDS = "dir", "req.id", "req.addr", "req.mixed", "tx.id", "payload", "error"


def traffic(seed, count, load, data_bytes=8):
    """Each request has its cycle as its address. The bus is reset now and then."""
    chance, cycles, beats = random.Random(seed), {}, []
    while len(cycles) < count or beats:
        cycle = {"id": chance.getrandbits(5), "addr": len(cycles)}
        cycle["valid"] = int(chance.random() < load)
        if not beats and chance.random() < load / 4:
            beats = beats_of(
                chance.randbytes(chance.randint(1, 62 + data_bytes**2 // 8)), data_bytes
            )
        if beats and chance.random() < 0.7:
            cycle |= beats.pop(0)
        if chance.random() < 0.005:
            cycle["rst"], beats = 1, []
        cycles[len(cycles)] = cycle
    return cycles


class Player:
    """With a stream of 8 bytes it has the small form, and with one of 64 the wide engine."""

    def __init__(self, prefix, folder, data_bytes):
        flags = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWIDE={data_bytes == 64}"
        run("cmake", "-G", "Ninja", "-S", PROBE, "-B", folder, *flags)
        run("cmake", "--build", folder)
        self.program = folder / "player"
        # In the order of a line for the program.
        self.widths = dict(rst=1, valid=1, id=5, addr=40, tvalid=1, tdata=8 * data_bytes)
        self.widths |= dict(tkeep=data_bytes, tlast=1)

    def line(self, cycle):
        return " ".join(
            f"{cycle.get(name, 0) >> at & (1 << 64) - 1:x}"
            for name, bits in self.widths.items()
            for at in range(0, bits, 64)
        )

    def play(self, cycles, periods, *trigger):
        """Gives the count of lost frames. It writes top.pcapng, and the waveform's waves.pcapng."""
        waves = vcd(cycles, self.widths, period=10).replace(" addr $", " addr [41:2] $")
        Path("bus.vcd").write_text(waves)
        record("bus.vcd", "waves.pcapng", "--probe", PROBE / "player.toml")
        lines = "\n".join(map(self.line, cycles.values()))
        return int(run(self.program, *periods, "top.pcapng", *trigger, input=lines))


def frames(trace):
    """With times that count from the first request's cycle."""
    time, cycle = map(int, decode(trace, "time_ns", "req.addr", where="req")[0])
    return [(int(at) - time + 10 * cycle, *rest) for at, *rest in decode(trace, "time_ns", *FIELDS)]
