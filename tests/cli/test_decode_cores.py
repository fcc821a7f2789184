"""A large file is read ahead on a second core, which must change nothing in the output."""

import os
import subprocess

import pytest
from support import PROGRAM, ibscope

COMMANDS = [
    ["decode"],
    ["decode", "--json"],
    ["decode", "--level", "transport"],
    ["decode", "--where", "bth.opcode in {0..12}", "--fields", "frame.number,bth.psn,payload"],
    ["decode", "--from", "9000", "--to", "9100"],
    ["verify"],
]
CORES = os.sched_getaffinity(0)


@pytest.fixture(scope="module", params=["infiniband", "ethernet"])
def trace(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("cores") / "trace.pcapng"
    flags = "--count", 20_000, "--payload", "0..512", "--mtu", 256, "--faults", "0.1%"
    ibscope("generate", "-o", path, "--protocol", request.param, *flags)
    return path


def run_on(cores, command, path):
    result = subprocess.run(
        [PROGRAM, *command, path],
        capture_output=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        timeout=60,
    )
    return result.returncode, result.stdout, result.stderr


@pytest.mark.skipif(len(CORES) < 2, reason="there is only one core")
@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_one_core_and_two_give_the_same(trace, command):
    cut = trace.with_name("cut.pcapng")
    cut.write_bytes(trace.read_bytes()[:3_000_001])
    for path in (trace, cut):
        status, output, errors = run_on({min(CORES)}, command, path)
        assert output
        assert (b"is cut off" in errors) == (path == cut and "--to" not in command)
        assert run_on(CORES, command, path) == (status, output, errors)
