"""The shell under mpirun."""

import os
import subprocess

import pytest
from scripts import EXAMPLES, saved
from support import PROGRAM

ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI leaks
}


def mpirun(*arguments, passes=True):
    command = ["mpirun", "--oversubscribe", "-n", "4", PROGRAM, "shell", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200, env=ENVIRONMENT)
    assert (result.returncode == 0) == passes, result.stderr
    return result


def test_four_ranks_give_one_report():
    lines = mpirun(EXAMPLES / "load.lua", 20).stdout.splitlines()
    assert [line for line in lines if "nodes" in line] == [
        f"send, {pattern}: 4 nodes, {flows} flows, in simulated time"
        for pattern, flows in [("pairs", 2), ("all_to_all", 12), ("incast", 3)]
    ]
    deepest = [line.split() for line in lines if line.split()[:3] == ["16", "KiB", "8"]]
    assert [int(row[3]) for row in deepest] == [40, 240, 60]
    # As many links as have a receiver are full.
    assert [float(row[4]) for row in deepest] == pytest.approx([1940, 3880, 970], rel=0.05)


def test_ranks_connect_by_what_they_gather():
    assert mpirun(EXAMPLES / "ring.lua").stdout == "the ring of 4 is closed\n"


def test_a_finalizer_can_still_reach_the_other_ranks(tmp_path):
    text = "last = setmetatable({}, {__gc = function() print(#gather(rank)) end})"
    assert mpirun(saved(tmp_path, text)).stdout.split() == ["4"] * 4


def test_a_run_with_faults_is_the_same_each_time(tmp_path):
    text = "fault{'lose', rate=0.01}; load_test{'all_to_all', 'read', count=20}"
    assert mpirun(saved(tmp_path, text)).stdout == mpirun(saved(tmp_path, text)).stdout != ""


@pytest.mark.parametrize(
    ("death", "message"),
    [
        ("error('broken')", "rank 2 ({host}): "),
        ("os.exit(5)", "rank 2 ({host}) has failed"),
        ("return", "rank 2 ({host}) has ended already"),
        ("while true do end", "rank 2 ({host}) has not answered for 3 s"),
        ("os.execute('kill -KILL $PPID')", "rank 2 with PID"),
    ],
)
def test_a_rank_that_dies_is_named(tmp_path, death, message):
    script = saved(tmp_path, f"barrier(); if rank == 2 then {death} end; load_test()")
    result = mpirun("--rank-timeout=3s", script, passes=False)
    assert message.format(host=os.uname().nodename) in result.stderr
