"""Times `decode` beside tshark, and each level and report on ten times the packets."""

import filecmp
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import BUILD, PROGRAM

# The protocol for `generate`, and a filter and a column for its addresses.
LINKS = {
    "InfiniBand": ("infiniband", "infiniband.lrh.slid == 1", "infiniband.lrh.dlid"),
    "RoCE": ("ethernet", "ip.src == 10.0.0.1", "ip.dst"),
}
# How many times as fast as tshark's plain listing each must be.
LISTINGS = {"decode": 12, "decode --json": 5, "decode --level transport": 10}
FILTERED = "decode --where --fields"
FILTER_ROUNDS, LEAST_MEDIAN_FACTOR, LEAST_FACTOR = 5, 150, 100
LISTING_ROUNDS, MOST_MIB, MOST_GROWTH = 3, 200, 13


def measure(command: list, output: Path | str = os.devnull, runs: int = 1) -> tuple[float, float]:
    """The best of the runs' seconds, and the peak memory in MiB."""
    times = []
    for _ in range(runs):
        with open(output, "wb") as out:
            start = time.perf_counter()
            child = subprocess.Popen(command, stdout=out)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            times.append(time.perf_counter() - start)
        assert child.returncode == 0, command
    return min(times), usage.ru_maxrss / 1024


def compare(name: str, rounds: list[tuple[float, float]], median: int, least: int = 0) -> list[str]:
    """Prints tshark's seconds beside ours, and gives the misses."""
    factors = [peer / own for peer, own in rounds]
    peer, own = map(statistics.median, zip(*rounds, strict=True))
    found = statistics.median(factors)
    print(
        f"{name:40}{peer:6.1f} s{own:8.3f} s{found:8.1f}{min(factors):8.1f}{median:8}", flush=True
    )
    targets = ("the median", found, median), ("the worst", min(factors), least)
    return [
        f"{name}: {factor:.1f} times as fast as tshark in {which} round, not {target}"
        for which, factor, target in targets
        if factor < target
    ]


def measure_link(link: str, folder: Path) -> list[str]:
    protocol, condition, address = LINKS[link]
    small, large, ours, theirs = (folder / name for name in ("small", "large", "ours", "theirs"))
    for path, count in ((small, 10**6), (large, 10**7)):
        flags = ["--count", str(count), "--payload", "0..512", "--mtu", "256"]
        measure([PROGRAM, "generate", "-o", path, "--protocol", protocol, *flags])
    os.sync()
    where = f"infiniband.bth.opcode in {{0..12}} and {condition}"
    fields = ["frame.number", address, "infiniband.bth.opcode", "infiniband.bth.psn"]
    jobs = {name: name.split() for name in (*LISTINGS, "verify", "report timing")}
    jobs[FILTERED] = ["decode", "--where", where, "--fields", ",".join(fields)]

    print(f"{'A million packets':40}{'tshark':>8}{'ibscope':>10}  Median   Worst  Target")
    # By turns, since the speed of a virtual machine drifts.
    tshark = ["tshark", "-n", "-r", small]
    listings: dict[str, list[tuple[float, float]]] = {name: [] for name in LISTINGS}
    for _ in range(LISTING_ROUNDS):
        peer, _ = measure(tshark)
        for name, rounds in listings.items():
            rounds.append((peer, measure([PROGRAM, *jobs[name], small], runs=3)[0]))
    misses = []
    for name, rounds in listings.items():
        misses += compare(f"{link}, {name}", rounds, LISTINGS[name])
    tshark += ["-Y", where, "-T", "fields", *(word for field in fields for word in ("-e", field))]
    rounds = [
        (measure(tshark, theirs)[0], measure([PROGRAM, *jobs[FILTERED], small], ours, 3)[0])
        for _ in range(FILTER_ROUNDS)
    ]
    misses += compare(f"{link}, {FILTERED}", rounds, LEAST_MEDIAN_FACTOR, LEAST_FACTOR)
    assert filecmp.cmp(ours, theirs, shallow=False)

    print(f"{'':40}{'1 M':>8}{'10 M':>10}{'Memory':>10}")
    for job_name, job in jobs.items():
        name = f"{link}, {job_name}"
        first, _ = measure([PROGRAM, *job, small], runs=2)
        second, mib = measure([PROGRAM, *job, large], runs=2)
        print(f"{name:40}{first:6.2f} s{second:8.2f} s{mib:6.0f} MiB", flush=True)
        if mib > MOST_MIB:
            misses.append(f"{name}: {mib:.0f} MiB of memory, over {MOST_MIB}")
        if second > MOST_GROWTH * first:
            misses.append(f"{name}: ten times the packets take {second / first:.1f} times as long")
    return misses


def main(folder: Path) -> int:
    misses = [miss for link in LINKS for miss in measure_link(link, folder)]
    for miss in misses:
        print(f"MISSED: {miss}")
    return int(bool(misses))


with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
    sys.exit(main(Path(scratch)))
