"""Times the Python package's arrays beside `decode --fields`, on ten million packets."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import BUILD, PROGRAM

MOST_FACTOR = 2
FIELDS = {
    "numbers": "frame.number,frame.time_relative,lrh.dlid,bth.opcode,bth.psn",
    "with an address": "frame.number,bth.psn,grh.sgid",
}
SCRIPT = "import ibscope, sys; ibscope.read_fields(sys.argv[1], sys.argv[2].split(','))"


def seconds(*command):
    """Of the whole process, with Python's start and its imports."""
    environment = os.environ | {"PYTHONPATH": str(BUILD / "lib/python3/dist-packages")}
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
    trace = Path(scratch) / "trace"
    seconds(
        PROGRAM,
        "generate",
        "--count",
        str(10**7),
        "--payload",
        "0..64",
        "--grh",
        "30%",
        "-o",
        trace,
    )
    missed = False
    for name, fields in FIELDS.items():
        rounds = [
            (
                seconds(PROGRAM, "decode", trace, "--fields", fields),
                seconds(sys.executable, "-c", SCRIPT, trace, fields),
            )
            for _ in range(3)
        ]
        decode, python = map(min, zip(*rounds, strict=True))
        print(f"{name}: decode {decode:.2f} s, Python {python:.2f} s: {python / decode:.2f} times")
        if python > MOST_FACTOR * decode:
            print(f"MISSED: {name}: Python takes more than {MOST_FACTOR} times as long as decode")
            missed = True
sys.exit(missed)
