"""What is known to have completed, what has failed, and what is neither."""

import json

import pytest
from scripts import recorded
from support import ROOT, faults, ibscope, level, objects, report
from upli import ATOMIC, WIDTHS, WRITE, credit, replay, request, response, vcd

MESSAGE, UNKNOWN = 0x2A, 0x15
DATA = {"OrigDataVld": 1}
WITH_LAST = {**WIDTHS, "OrigDataLast": 1, "RdRspLast": 1}
LATE = {200: {}}  # Long after any response is due


def written(tag, **more):
    return {"WrRspVld": 1, "WrRspTag": tag, **more}


def without(*parts):
    return {name: bits for name, bits in WIDTHS.items() if not any(one in name for one in parts)}


def statuses(trace):
    return [row["status"] for row in level(trace, "transport")]


def result_of(trace, rule):
    return objects("verify", trace, "--rules", rule)[0]["checks"][0]


CASES = {
    "a command": ({1: request(1, UNKNOWN), 2: written(1)}, WIDTHS, ["unknown command 0x15"]),
    "a command without a response": (
        {1: request(1, UNKNOWN), 2: request(1, UNKNOWN), 3: request(1), 4: response(1)},
        WIDTHS,
        ["unknown command 0x15", "unknown command 0x15", "ok"],
    ),
    "a command with the tag of an open read": (
        {1: request(1), 2: request(1, UNKNOWN), 3: response(1)},
        WIDTHS,
        ["ok", "unknown command 0x15"],
    ),
    "a command with several beats of response": (
        {1: request(1, UNKNOWN), 2: request(2), 3: response(1), 4: response(2), 5: response(1)},
        WIDTHS,
        ["unknown command 0x15", "ok"],
    ),
    "a command whose data comes after the next request": (
        {
            1: request(1, UNKNOWN),
            2: request(2, WRITE, ReqLen=31, ReqNumBeats=1) | DATA | {"OrigDataLast": 1},
            3: DATA,
            4: DATA | {"OrigDataLast": 1},
            5: written(2),
        },
        WITH_LAST,
        ["unknown command 0x15", "ok"],
    ),
    "a status": ({1: request(1), 2: response(1, RdRspStatus=9)}, WIDTHS, ["unknown status 9"]),
    "a status on each beat": (
        {
            1: request(1, ReqLen=31),
            2: request(2),
            3: response(1, RdRspStatus=9),
            4: response(2),
            5: response(1, RdRspStatus=9),
        },
        WIDTHS,
        ["unknown status 9", "ok"],
    ),
    "no status": (
        {1: request(1), 2: response(1)},
        without("Status"),
        ["unknown status: it has no signal"],
    ),
    "ReqNumBeats above what ReqLen needs": (
        {1: request(1, WRITE, ReqNumBeats=1) | DATA, 2: written(1)},
        WIDTHS,
        ["unknown beat count"],
    ),
    "ReqNumBeats below it": (
        {1: request(1, WRITE, ReqLen=31) | DATA, 2: DATA, 3: written(1)},
        WIDTHS,
        ["unknown beat count"],
    ),
    "ReqNumBeats alone": (
        {1: request(1, WRITE, ReqNumBeats=1) | DATA, 2: written(1)},
        without("ReqLen"),
        ["unknown beat count"],
    ),
    "a short read without RdRspLast": (
        {1: request(1, ReqLen=63), 2: response(1)},
        WIDTHS,
        ["unknown beat count"],
    ),
    "an atomic without data": (
        {1: request(1, WRITE) | DATA, 2: written(1), 3: request(2, ATOMIC), 4: response(2)},
        WIDTHS,
        ["ok", "unknown beat count"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_unknown_is_neither_a_fault_nor_ok(tmp_path, name):
    cycles, widths, wanted = CASES[name]
    trace, _, _ = replay(tmp_path, vcd(cycles | LATE, widths))
    assert statuses(trace) == wanted and faults(trace) == {}
    assert "is unknown" in ibscope("verify", trace).stderr
    assert report("errors", trace)["errors"] == 0
    [flow] = report("ualink", trace)["flows"]
    good = wanted.count("ok")
    assert (flow["completed"], flow["failed"], flow["unknown"]) == (good, 0, len(wanted) - good)


@pytest.mark.parametrize("answer", [response, written])
@pytest.mark.parametrize("data", [{}, DATA], ids=["bare", "data"])
def test_a_message_is_answered_on_either_channel(tmp_path, answer, data):
    cycles = {1: request(1, MESSAGE) | data, 2: request(2, WRITE) | DATA, 4: written(2)}
    trace, _, _ = replay(tmp_path, cycles | {5: answer(1)} | LATE)
    assert statuses(trace) == ["ok", "ok"] and faults(trace) == {}


def test_a_message_is_unanswered_only_if_both_channels_are_tapped(tmp_path):
    cycles = {1: request(1, MESSAGE), 2: request(2, WRITE) | DATA, 3: written(2)} | LATE
    assert faults(replay(tmp_path, cycles)[0]) == {"unanswered": [1]}
    assert faults(replay(tmp_path, vcd(cycles, without("RdRsp")))[0]) == {}


def test_a_read_across_two_beats_may_take_both(tmp_path):
    cycles = {1: request(1, ReqAddr=32), 2: request(2), 3: response(1), 4: response(2)}
    trace, _, _ = replay(tmp_path, cycles | {5: response(1)})
    assert statuses(trace) == ["ok", "ok"] and faults(trace) == {}


def test_a_failed_transaction_is_not_completed(tmp_path):
    cycles = {n: request(n) for n in (1, 2, 3)}
    cycles |= {4: response(2, RdRspStatus=2), 5: response(3, RdRspDataError=1), 9: response(1)}
    trace, _, _ = replay(tmp_path, cycles)
    [flow] = report("ualink", trace)["flows"]
    assert flow.items() >= {"completed": 1, "failed": 2, "bytes": 64, "mean_ns": 16}.items()
    assert report("errors", trace)["errors"] == 2
    assert "2 transactions failed" in ibscope("verify", trace).stderr


def test_a_failure_counts_without_its_request(tmp_path):
    trace, _, _ = replay(tmp_path, {1: request(1), 2: response(1, RdRspStatus=2)})
    ibscope("export", trace, "--from", 2, "-o", tmp_path / "part.pcapng")
    assert [one["kind"] for one in report("errors", tmp_path / "part.pcapng")["kinds"]] == [
        "upli_status"
    ]


def test_a_pod_counts_failed_transactions_apart(tmp_path):
    script = """
        pod_open {}
        pod_fault { kind = "error", port = 1, count = 3 }
        local load = pod_load { pattern = "one_to_one", dst = 1, count = 10 }
        assert(load.completed == 7 and load.failed == 3)
        pod_fault { kind = "error", port = 1 }
        load = pod_load { pattern = "one_to_one", dst = 1, count = 1 }
        assert(load.completed == 0 and load.latency_ns.mean == nil)
    """
    trace, _, _ = recorded(tmp_path, script, "--protocol", "ualink", "--device", "model")
    found = report("ualink", trace)
    assert found["pod"].items() >= {"posted": 11, "completed": 7, "failed": 4}.items()
    assert found["flows"][0].items() >= {"completed": 7, "failed": 4, "bytes": 7 * 256}.items()


def test_a_stored_report_that_counts_them_as_completed_is_put_right(tmp_path):
    stored = (ROOT / "tests/formats/ualink-v1.pcapng").read_bytes()
    (tmp_path / "old").write_bytes(stored.replace(b'"failed":0', b'"failed":2'))
    assert json.loads((ROOT / "tests/formats/pod-report-v1.json").read_text())["completed"] == 5
    assert (
        report("ualink", tmp_path / "old")["pod"].items() >= {"completed": 3, "failed": 2}.items()
    )


@pytest.mark.parametrize(
    ("rule", "absent", "why"),
    [
        ("credit_overrun", ["Credit"], "credit signals"),
        ("credit_overrun", ["CreditNum"], "no signal for their number"),
        ("tag_reuse", ["Rsp"], "signals of responses"),
        ("unanswered", ["Rsp"], "signals of responses"),
        ("opcode_order", ["Rsp"], "signals of responses"),
        ("length", ["ReqLen"], "ReqLen"),
    ],
)
def test_a_rule_without_its_signals_is_skipped(tmp_path, rule, absent, why):
    cycles = {0: credit(1), 1: request(1, WRITE) | DATA, 2: written(1)}
    assert result_of(replay(tmp_path, cycles)[0], rule)["result"] == "pass"
    check = result_of(replay(tmp_path, vcd(cycles, without(*absent)))[0], rule)
    assert check["result"] == "skipped" and why in check["why"]
