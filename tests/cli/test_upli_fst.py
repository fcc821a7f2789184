"""The FST reader trusts its input, so damage that ends it in any way must become a clear error."""

import gzip
import os
import random
import struct
import subprocess

import pytest
from support import PROGRAM, objects
from upli import replay, run_icarus

HIERARCHY = 4  # The type of the block with the names, packed by gzip


@pytest.fixture
def waves(tmp_path):
    vcd, _ = run_icarus(tmp_path)
    subprocess.run(["vcd2fst", "--zlibpack", vcd, "waves.fst"], cwd=tmp_path, check=True)
    return tmp_path / "waves.fst"


def test_it_needs_no_other_program_and_leaves_no_file(tmp_path, waves, monkeypatch):
    from_vcd = objects("decode", replay(tmp_path, tmp_path / "upli.vcd")[0])
    subprocess.run(["vcd2fst", "--compress", "upli.vcd", waves], cwd=tmp_path, check=True)
    files = set(os.listdir(tmp_path))
    monkeypatch.setenv("PATH", "")
    assert objects("decode", replay(tmp_path, waves)[0]) == from_vcd != []
    assert set(os.listdir(tmp_path)) == files


def test_a_name_without_an_end_on_which_the_reader_loops(tmp_path, waves):
    data, at = waves.read_bytes(), 0
    while data[at] != HIERARCHY:
        at += 1 + int.from_bytes(data[at + 1 : at + 9], "big")
    scope = b"\xfe\x00tb"
    packed = gzip.compress(scope)
    waves.write_bytes(
        data[:at] + struct.pack(">BQQ", HIERARCHY, 16 + len(packed), len(scope)) + packed
    )
    assert "waves.fst: the FST file is cut off or damaged" in replay(tmp_path, waves, status=2)[2]


def test_damage_on_which_the_reader_exits_or_crashes(tmp_path, waves):
    whole, chance, refused = waves.read_bytes(), random.Random(1), 0
    command = [PROGRAM, "record", "--device", "model", "--replay", waves, "-o", tmp_path / "out"]
    # The first block of changes starts after the header, at byte 330, with its sizes.
    for at in [*range(331, 371, 4), *chance.sample(range(371, len(whole) - 300), 10)]:
        waves.write_bytes(whole[:at] + b"\x7f\xff" + whole[at + 2 :])
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode in (0, 2), (at, result.stderr)
        refused += result.returncode == 2 and "the FST file is cut off or damaged" in result.stderr
    assert refused >= 8
