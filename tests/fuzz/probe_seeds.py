"""Adds the ready probes to the fuzzer's first inputs."""

import shutil

from support import ROOT

for ready in ROOT.glob("sim/probe/ready/*.toml"):
    shutil.copy(ready, "texts")
