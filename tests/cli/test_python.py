"""The Python package, and through it the C interface's reader, fields and simulated devices."""

import gc
import importlib
import selectors
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, decode, ibscope, record, tshark

sys.path.insert(0, str(BUILD / "lib/python3/dist-packages"))
scope = importlib.import_module("ibscope")

NAMES = ["frame.number", "time_ns", "bth.psn", "reth.va", "grh.sgid", "payload", "error.icrc"]


@pytest.fixture(autouse=True)
def traffic():
    ibscope("generate", "--count", 800, "--grh", "30%", "--faults", "5%", "-o", "in")


def as_decoded(value):
    return "" if value is None or value is np.ma.masked else str(value)


@pytest.mark.parametrize("kind", ["sim", "MODEL"])
def test_a_capture_has_the_fields_and_bytes_that_record_gives(kind):
    record("in", "expected", "--device", kind, "--timing", "packed")
    with scope.open(f"{kind}:in,timing=packed") as device, scope.TraceWriter("out") as trace:
        device.arm()
        rows = []
        for one in device:
            trace.write(one)
            if one.is_packet:
                rows.append([*(as_decoded(one[name]) for name in NAMES), one.data.hex()])
        assert device.status().recorded == len(rows)
    assert rows == decode("expected", *NAMES, "frame")
    assert tshark("out", "frame.len") == tshark("in", "frame.len")


def test_data_is_in_the_ring_and_never_outlasts_it():
    device = scope.open("sim:in")
    device.arm()
    first = next(one for one in device if one.is_packet)
    view, kept = first.data, np.frombuffer(first.data[:4], np.uint8)
    assert view.readonly and len(view.obj) > 16 << 20
    start = bytes(kept)
    device.read()
    for stale in (lambda: view[0], lambda: first.data, lambda: first["dir"]):
        with pytest.raises(ValueError):
            stale()
    with pytest.raises(BufferError):
        device.configure(buffer_bytes=4096)
    device.close()
    gc.collect()
    assert bytes(kept) == start
    with pytest.raises(ValueError, match="closed"):
        device.arm()


def test_a_selector_serves_two_devices_and_a_read_times_out():
    with scope.open("sim:in") as one, scope.open("model:in") as other:
        selector = selectors.DefaultSelector()
        for device in (one, other):
            device.configure(trigger="3 times ack", buffer_bytes=8192)
            device.arm()
            selector.register(device, selectors.EVENT_READ)
        triggers = []
        while selector.get_map():
            for key, _ in selector.select():
                try:
                    if (got := key.fileobj.read(0)) and got.trigger:
                        triggers.append(got.text("bth.psn"))
                except EOFError:
                    selector.unregister(key.fileobj)
        assert triggers == decode("in", "bth.psn", where="ack")[2] * 2
        one.configure(mode="manual")
        one.arm()
        assert one.read(0) is None


def test_threads_may_each_have_a_simulation():
    counts = []

    def count():
        with scope.open("sim:in") as device:
            device.arm()
            counts.append(sum(one.is_packet for one in device))

    threads = [threading.Thread(target=count) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == [len(decode("in", "dir"))] * 3


@pytest.mark.parametrize("where", [None, "dir == 1 and not error", "bth.psn > 0xffffff"])
def test_a_trace_gives_what_decode_gives(where):
    expected = decode("in", *NAMES, where=where)
    arrays = scope.read_fields(Path("in"), NAMES, where)
    assert [[as_decoded(v) for v in row] for row in zip(*arrays.values(), strict=True)] == expected
    records = (one for one in scope.read_trace("in", where) if one.is_packet)
    assert [[as_decoded(one[name]) for name in NAMES] for one in records] == expected


def test_a_long_trace_agrees_with_tshark():
    ibscope("generate", "--count", 70_000, "--payload", "0..8", "-o", "long")
    names = ["frame.time_relative", "infiniband.bth.psn"]
    arrays = scope.read_fields("long", names, where="bth")
    theirs = np.array(tshark("long", *names, where="infiniband.bth"), dtype=float)
    assert np.allclose(np.array([arrays[name] for name in names]).T, theirs, rtol=0, atol=2e-9)


def test_bad_input_is_named():
    Path("cut").write_bytes(Path("in").read_bytes()[:-7])
    for call, cause in [
        (lambda: scope.open("sim"), "needs a file to replay"),
        (lambda: scope.open("sim:absent"), "absent"),
        (lambda: scope.open("sim:in,rate=fast"), "'fast' is not one of"),
        (lambda: scope.open("sim:in").configure(trigger="akc"), "unknown name 'akc'"),
        (lambda: scope.open("sim:in").configure(segments=-1), "out of range"),
        (lambda: scope.open("sim:in").configure(trigger=Path("a.trigger")), "read_text"),
        (lambda: scope.open("sim:in").save("out"), "arm the device first"),
        (lambda: scope.read_fields("in", ["bth.pns"]), "did you mean 'bth.psn'"),
        (lambda: scope.read_fields("in", ["latency_ns"]), "only the command"),
        (lambda: scope.read_fields("in", ["dir"], "row.bytes > 1"), "only the command"),
        (lambda: scope.read_fields("cut", ["dir"]), "cut: "),
        (lambda: list(scope.read_trace("cut")), "cut: "),
    ]:
        with pytest.raises(scope.InputError, match=cause):
            call()
    with pytest.raises(OSError, match="no such device"):
        scope.open("/dev/ibscope99")


def test_a_damaged_replay_gives_its_packets_and_then_the_error():
    Path("cut").write_bytes(Path("in").read_bytes()[:-7])
    packets = []
    with pytest.raises(scope.InputError, match="cut: "), scope.open("model:cut") as device:
        device.arm()
        for one in device:
            packets += [one] * one.is_packet
    assert len(packets) == len(decode("in", "dir")) - 1
    with pytest.raises(scope.InputError, match="cut: "), scope.open("model:cut") as device:
        device.arm()
        device.save("out")
    assert len(decode("out", "dir")) == len(packets)
