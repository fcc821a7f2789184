"""Runs each tutorial's commands. A comment among them is text that they must print."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from probes import install
from support import PROGRAM, ROOT
from updates import shipped


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorials/*.md")), ids=lambda one: one.stem)
def test_tutorial(page, tmp_path, tmp_path_factory):
    folder = Path(PROGRAM).parent
    if page.stem == "update":
        shipped("application.bin")
    if page.stem == "probe":
        folder = install(tmp_path_factory.mktemp("install")) / "bin"
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    result = subprocess.run(
        ["bash", "-ec", "echo '<next block>'\n".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"checkout": str(ROOT), "PATH": f"{folder}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    for block, printed in zip(blocks, result.stdout.split("<next block>"), strict=True):
        for wanted in re.findall(r"^# (.*)", block, re.MULTILINE):
            assert wanted in printed, block
