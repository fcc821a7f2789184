"""The AXI example, and small buses of the tests' own, for the tests of probes."""

import shutil
import subprocess
from pathlib import Path

from support import PROGRAM, ROOT, decode, record
from upli import vcd

EXAMPLE = ROOT / "examples/axi_probe"
# The fields that the example's testbench prints for each channel.
PRINTED = {
    "aw": ["addr"],
    "w": ["data"],
    "b": ["resp"],
    "ar": ["id", "addr", "len"],
    "r": ["id", "data", "last"],
}


def run(*command, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=850, **options
    )
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    return result.stdout


def install(prefix):
    run("cmake", "--install", Path(PROGRAM).parents[1], "--prefix", prefix)
    return prefix


def run_example(folder, example=EXAMPLE):
    """Leaves the example and its waves.vcd there. Gives its transfers as (ns, channel, values)."""
    shutil.copytree(example, folder, dirs_exist_ok=True)
    run("iverilog", "-g2012", "-o", "testbench", "testbench.sv", "axi_system.sv", cwd=folder)
    lines = [line.split() for line in run("vvp", "testbench", cwd=folder).splitlines()]
    return [
        (int(words[0]), words[1], list(map(int, words[2:])))
        for words in lines
        if words[0].isdigit()
    ]


def transfers(trace, first_ns=None):
    """The same of a trace. With `first_ns`, its first frame is moved to that time."""
    names = [f"{channel}.{field}" for channel, fields in PRINTED.items() for field in fields]
    rows = decode(trace, "time_ns", "operation", *names)
    shift = 0 if first_ns is None else first_ns - int(rows[0][0])
    return [
        (int(time) + shift, channel, [int(value) for value in values if value])
        for time, channel, *values in rows
    ]


def probed(probe, widths, cycles, *flags, status=0, out="out.pcapng"):
    """Records a waveform with a clock of 10 ns. `probe` is a file's text, after name and clock."""
    Path("bus.toml").write_text(f'name = "bus"\nclock = "clk"\n{probe}')
    Path("bus.vcd").write_text(vcd(cycles, widths, period=10))
    return record("bus.vcd", out, "--probe", "bus.toml", *flags, status=status)


def beats_of(packet, width, prefix="t"):
    """A stream's signals, one set for each beat of so many bytes."""
    pieces = [packet[at : at + width] for at in range(0, len(packet), width)]
    return [
        {
            f"{prefix}valid": 1,
            f"{prefix}data": int.from_bytes(piece, "little"),
            f"{prefix}keep": (1 << len(piece)) - 1,
            f"{prefix}last": int(number == len(pieces) - 1),
        }
        for number, piece in enumerate(pieces)
    ]


def stream_widths(width, prefix="t"):
    bits = {"valid": 1, "data": 8 * width, "keep": width, "last": 1}
    return {prefix + name: count for name, count in bits.items()}


def stream(name, prefix="t", more=""):
    keys = "".join(f'{key} = "{prefix}{key}"\n' for key in ("data", "keep", "last"))
    return f'[channels.{name}]\nwhen = ["{prefix}valid"]\n{keys}{more}\n'
