"""What users stored keeps opening, and the reference pages follow spec/."""

import json
import subprocess
import sys

import pytest
from support import ROOT, ibscope, level, objects


def assert_opens_as_stored(sample):
    found = ibscope("decode", sample, "--all", "--json").stdout.splitlines()
    stored = sample.with_suffix(".jsonl").read_text().splitlines()
    for now, then in zip(found, stored, strict=True):
        # Later versions may say more, but nothing else.
        assert json.loads(now).items() >= json.loads(then).items()


@pytest.mark.parametrize(
    "name", ["ethernet-v1", "probe-v1", "added-signals-v2", "part-of-two-cards-v1"]
)
def test_a_trace_of_another_front_end_opens_whole(name):
    assert_opens_as_stored(ROOT / f"tests/formats/{name}.pcapng")


@pytest.mark.parametrize("sample", sorted((ROOT / "tests/formats").glob("trace-*.pcapng")), ids=str)
def test_every_trace_version_opens_whole(sample):
    assert_opens_as_stored(sample)
    info = json.loads(ibscope("info", sample, "--json").stdout)
    assert info["settings"]["when"] and info["summary"]["lost"] == info["lost"] > 0


def test_markers_the_comment_and_assignments_open():
    sample = ROOT / "tests/formats/annotated-v1.pcapng"
    (info,) = objects("info", sample)
    assert info["comment"] == "A login and one command"
    assert info["markers"] == [{"frame": 6, "text": "first command"}]
    assert [one["qp"] for one in info["assignments"]] == ["0x7", "1/0x2", "3/0x4", "192.0.2.2/0x12"]
    assert level(sample, "transport")[-1]["decoded"] == "36 bytes"


def test_reference_pages_are_current(tmp_path):
    command = [sys.executable, "-B", "-m", "specgen", ROOT / "spec", tmp_path]
    subprocess.run(command, cwd=ROOT / "tools", check=True)
    pages = list((tmp_path / "docs/reference").iterdir())
    assert pages
    for page in pages:
        current = (ROOT / "docs/reference" / page.name).read_text() == page.read_text()
        assert current, f"copy build/generated/docs/reference/{page.name} to docs/reference/"
