"""Tests of a link's traffic. They run on the simulated RTL, unless ANALYZER names a real one.

pytest test_link.py
ANALYZER=/dev/ibscope0 pytest test_link.py
"""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import ibscope
import pytest


@pytest.fixture
def analyzer(tmp_path: Path) -> Iterator[ibscope.Device]:
    name = os.environ.get("ANALYZER")
    if name is None:
        traffic = tmp_path / "traffic.pcapng"
        subprocess.run(["ibscope", "generate", "--count", "2000", "-o", traffic], check=True)
        name = f"sim:{traffic}"
    with ibscope.open(name) as device:
        yield device


def test_the_trigger_fires_on_an_ack(analyzer: ibscope.Device) -> None:
    analyzer.configure(trigger="3 times ack", buffer_bytes=64 << 10)
    analyzer.arm()
    assert [record.matches("ack") for record in analyzer if record.trigger] == [True]


def test_no_packet_is_damaged(analyzer: ibscope.Device) -> None:
    analyzer.configure(packet_limit=500)
    analyzer.arm()
    assert not [record.errors for record in analyzer if record.errors]
    assert analyzer.status().recorded == 500


def test_no_packet_exceeds_the_mtu(analyzer: ibscope.Device, tmp_path: Path) -> None:
    analyzer.configure(packet_limit=500)
    analyzer.arm()
    analyzer.save(tmp_path / "trace.pcapng")
    fields = ibscope.read_fields(tmp_path / "trace.pcapng", ["frame.len"], where="bth")
    assert 0 < max(fields["frame.len"]) < 4096 + 128
