"""The worked example, built as a project of its own."""

import subprocess

from support import ROOT, ibscope

EXAMPLE = ROOT / "examples/own_bench"


def test_the_engine_runs_in_someone_elses_bench(tmp_path):
    subprocess.run(["cmake", "-G", "Ninja", "-S", EXAMPLE, "-B", tmp_path], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    writes = ibscope("trigger", "check", "--registers", EXAMPLE / "hundreds.trigger").stdout
    printed = subprocess.check_output(tmp_path / "own_bench", input=writes, text=True, timeout=60)
    words = [line.split(maxsplit=2)[2] for line in printed.splitlines()]
    assert words == [
        *map(str, range(0, 600, 100)),
        "544  trigger",
        *map(str, range(600, 1000, 100)),
    ]
