"""Adds a UPLI waveform and a file of signal names to the fuzzer's first inputs."""

import random
from pathlib import Path

import upli

Path("texts/upli.vcd").write_text(upli.vcd(upli.random_cycles(random.Random(1), 12)))
Path("texts/upli.signals").write_text("# names\nscope = tb\nReqVld = req_valid\n")
