"""Times `decode` beside tshark, and each level and report on ten times the packets."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import BUILD, PROGRAM

WHERE = "infiniband.bth.opcode in {0..12} and infiniband.lrh.slid == 1"
FIELDS = ["frame.number", "infiniband.lrh.dlid", "infiniband.bth.opcode", "infiniband.bth.psn"]
LEAST_FACTOR, MOST_MIB, MOST_GROWTH = 100, 200, 13
JOBS = {
    "decode --where --fields": ["decode", "--where", WHERE, "--fields", ",".join(FIELDS)],
    "decode --level transport": ["decode", "--level", "transport"],
    "verify": ["verify"],
    "report timing": ["report", "timing"],
}


def measure(command, output, rounds=1):
    """The best of the rounds' seconds, and the peak memory in MiB."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        with open(output, "wb") as out:
            child = subprocess.Popen(command, stdout=out)
            _, child.returncode, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        assert child.returncode == 0, command
    return min(times), usage.ru_maxrss / 1024


def main(folder):
    small, large, ours, theirs = (folder / name for name in ("small", "large", "ours", "theirs"))
    for path, count in ((small, 10**6), (large, 10**7)):
        flags = ["--count", str(count), "--payload", "0..512", "--mtu", "256"]
        subprocess.run(
            [PROGRAM, "generate", "-o", path, *flags], check=True, stdout=subprocess.DEVNULL
        )
    columns = [word for field in FIELDS for word in ("-e", field)]
    tshark = ["tshark", "-n", "-r", small, "-Y", WHERE, "-T", "fields", *columns]
    # By turns, since the speed of a virtual machine drifts.
    rounds = [
        (
            measure(tshark, theirs),
            measure([PROGRAM, *JOBS["decode --where --fields"], small], ours, 3),
        )
        for _ in range(3)
    ]
    (peer, peer_mib), (own, _) = map(min, zip(*rounds, strict=True))
    print(
        f"A million packets: tshark {peer:.1f} s and {peer_mib:.0f} MiB,"
        f" ibscope {own:.3f} s: {peer / own:.0f} times as fast"
    )
    missed = peer / own < LEAST_FACTOR

    print(f"{'':28}{'1 M':>8}{'10 M':>10}{'Memory':>10}")
    for name, job in JOBS.items():
        first, _ = measure([PROGRAM, *job, small], os.devnull, 2)
        second, mib = measure([PROGRAM, *job, large], os.devnull, 2)
        print(f"{name:28}{first:6.2f} s{second:8.2f} s{mib:6.0f} MiB")
        missed |= mib > MOST_MIB or second > MOST_GROWTH * first
    # Last, since a child's peak memory starts from ours.
    assert ours.read_bytes() == theirs.read_bytes()
    return int(missed)


with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
    sys.exit(main(Path(scratch)))
