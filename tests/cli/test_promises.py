"""What users stored keeps opening, and the reference pages follow spec/."""

import json
import subprocess
import sys

import pytest
from support import ROOT, ibscope


@pytest.mark.parametrize("sample", sorted((ROOT / "tests/formats").glob("*.pcapng")), ids=str)
def test_every_trace_version_opens_whole(sample):
    found = ibscope("decode", sample, "--all", "--json").stdout.splitlines()
    stored = sample.with_suffix(".jsonl").read_text().splitlines()
    for now, then in zip(found, stored, strict=True):
        # Later versions may say more, but nothing else.
        assert json.loads(now).items() >= json.loads(then).items()
    info = json.loads(ibscope("info", sample, "--json").stdout)
    assert info["settings"]["when"] and info["summary"]["lost"] == info["lost"] > 0


def test_reference_pages_are_current(tmp_path):
    command = [sys.executable, "-B", "-m", "specgen", ROOT / "spec", tmp_path]
    subprocess.run(command, cwd=ROOT / "tools", check=True)
    pages = list((tmp_path / "docs").iterdir())
    assert pages
    for page in pages:
        current = (ROOT / "docs" / page.name).read_text() == page.read_text()
        assert current, f"copy build/generated/docs/{page.name} to docs/"
