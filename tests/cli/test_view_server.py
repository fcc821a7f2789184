"""The viewer's server: who may call it, what it reaches, and that it agrees with the commands."""

import gzip
import json
import random
import shutil
from pathlib import Path

import pytest
from packets import frames_of_pcap
from support import ROOT, decode, faults, ibscope, level, report, tshark
from viewer import Server, until

COUNT = 6000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("view")
    (top / "traces").mkdir()
    flags = ["--count", COUNT, "--payload", "0..300", "--faults", "1%"]
    ibscope("generate", *flags, "-o", top / "traces/a.pcapng")
    shutil.copy(top / "traces/a.pcapng", top / "outside.pcapng")
    return top / "traces"


@pytest.fixture(scope="module")
def server(folder):
    with Server(folder / "a.pcapng", folder.parent / "config") as running:
        yield running


def test_it_listens_on_loopback_alone(server):
    lines = [
        line.split()
        for table in ("tcp", "tcp6")
        if Path("/proc/net", table).exists()
        for line in Path("/proc/net", table).read_text().splitlines()
    ]
    listening = [
        one[1] for one in lines if one[1].endswith(f":{server.port:04X}") and one[3] == "0A"
    ]
    assert listening == [f"0100007F:{server.port:04X}"]


@pytest.mark.parametrize("path", ["/", "/page.js", "/api/start"])
def test_a_request_needs_the_token_the_host_and_the_origin(server, path):
    good = f"{path}?token={server.token}"
    assert server.send(good)[0] == 200
    assert server.send(good, headers={"Origin": f"http://127.0.0.1:{server.port}"})[0] == 200
    for bad in (path, good[:-1], good[:-1] + "x", f"{path}?token="):
        assert server.send(bad)[0] == 403
    for name, value in [
        ("Host", f"example.test:{server.port}"),
        ("Host", "127.0.0.1"),
        ("Origin", "http://example.test"),
        ("Origin", f"http://127.0.0.1:{server.port + 1}"),
        ("Origin", "null"),
    ]:
        assert server.send(good, headers={name: value})[0] == 403


def test_each_run_has_its_own_token_and_port(server, folder):
    with Server(folder, folder.parent / "config") as other:
        assert other.token != server.token
        assert other.get("start")["file"] == ""
    taken = ibscope("view", folder, "--port", server.port, "--no-browser", status=3)
    assert f"cannot listen on port {server.port}" in taken.stderr


def test_only_a_post_changes_anything(server):
    assert server.send(f"/api/comment?file=a.pcapng&text=x&token={server.token}")[0] == 404
    assert server.get("trace", file="a.pcapng")["comment"] == ""


def test_it_reaches_only_files_under_its_folder(server, folder):
    (folder / "link.pcapng").symlink_to(folder.parent / "outside.pcapng")
    (folder / "up").symlink_to(folder.parent)
    (folder / "dangling.pcapng").symlink_to(folder.parent / "new.pcapng")
    before = sorted(folder.parent.iterdir())
    outside = ["../outside.pcapng", str(folder.parent / "outside.pcapng"), "link.pcapng"]
    for name in [*outside, "up/outside.pcapng", "no/../up/outside.pcapng", "dangling.pcapng"]:
        start = {"action": "start", "device": "model"}
        for answer in (
            server.get("trace", 400, file=name),
            server.post("comment", 400, file=name, text="x"),
            server.post("convert", 400, file=name),
            server.post("record", 400, **start, replay=name, output="out.pcapng"),
            server.post("record", 400, **start, replay="a.pcapng", output=name),
        ):
            assert "not in the viewer's folder" in answer["error"]
    for name in ("..", "up", "/"):
        server.get("files", 400, folder=name)
    assert sorted(folder.parent.iterdir()) == before


def test_a_plan_reaches_no_netlist_outside_the_folder(server, folder):
    (folder / "rack.topo").write_text("Zebra z\n")
    (folder.parent / "zebra.ibnl").write_text("TOPSYSTEM Zebra\nNODE SW 4 chip U1\n  1 -> P1\n")
    (folder / "zebra.ibnl").symlink_to(folder.parent / "zebra.ibnl")
    assert "z/U1" in ibscope("fabric", folder / "rack.topo", "--json").stdout
    answer = server.get("report", file="a.pcapng", name="fabric", plan="rack.topo")
    assert "not in the viewer's folder" in answer["status"]["error"]


def converted(folder, kind):
    path = folder / f"b.{kind}"
    if kind == "pcapng.gz":
        path.write_bytes(gzip.compress((folder / "a.pcapng").read_bytes(), 1))
    elif kind == "erf":
        records = frames_of_pcap(converted(folder, "pcap"))
        path.write_bytes(b"".join(records))
    else:
        ibscope("export", folder / "a.pcapng", "-o", path)
    return path


@pytest.mark.parametrize("kind", ["pcapng", "pcap", "erf", "pcapng.gz"])
@pytest.mark.parametrize("where", ["", "bth.opcode == 17 or error"])
def test_any_part_of_the_list_is_what_decode_prints(server, folder, kind, where):
    path = converted(folder, kind)
    expected = decode(path, "frame.number", "bth.psn", where=where)
    chance = random.Random(1)
    for first in [0, len(expected) - 3, *(chance.randrange(len(expected)) for _ in range(12))]:
        answer = server.get("items", file=path.name, filter=where, **{"from": first}, count=20)
        assert answer["count"] == len(expected)
        assert [
            [str(item["frame"]), dict(item["fields"]).get("bth.psn", "")]
            for item in answer["items"]
        ] == expected[first : first + 20]


def test_rows_are_those_of_decode(server, folder):
    expected = level(folder / "a.pcapng", "transport")
    first = len(expected) // 2
    answer = server.get("items", file="a.pcapng", level="transport", **{"from": first}, count=50)
    assert answer["count"] == len(expected)
    assert [(one["frame"], one["operation"]) for one in answer["items"]] == [
        (one["frames"][0], one["operation"]) for one in expected[first : first + 50]
    ]


def test_find_goes_both_ways_and_round(server, folder):
    bad = [int(frame) for (frame,) in decode(folder / "a.pcapng", "frame.number", where="error")]
    server.get("items", file="a.pcapng")

    def find(frame, back):
        key = server.get("frames", file="a.pcapng", frames=frame)["items"][0]["key"]
        place = server.get("find", file="a.pcapng", find="error", key=key, back=back)
        item = server.get("items", file="a.pcapng", **{"from": place["position"]}, count=1)
        return item["items"][0]["frame"]

    assert [find(bad[3], "false"), find(bad[3], "true")] == [bad[4], bad[2]]
    assert [find(bad[-1], "false"), find(bad[0], "true")] == [bad[0], bad[-1]]


def test_the_timeline_counts_the_bytes_that_tshark_does(server, folder):
    fields = ["frame.time_relative", "erf.flags.cap", "erf.wlen"]
    packets = [
        (round(float(time) * 1e9), int(side, 0), int(size))
        for time, side, size in tshark(folder / "a.pcapng", *fields, where="infiniband.lrh")
    ]
    end = server.get("trace", file="a.pcapng")["duration_ns"] + 1
    for low, high, steps in [(0, end, 1), (0, end, 500), (end // 3, end // 2, 1), (5000, 9000, 40)]:
        answer = server.get("timeline", file="a.pcapng", **{"from": low}, to=high, steps=steps)
        for side, direction in enumerate(answer["directions"]):
            data = [one for one in direction["lanes"] if one["lane"] < 16]
            assert sum(sum(one["bytes"]) for one in data) == sum(
                size for ns, where, size in packets if where == side and low <= ns < high
            )


def test_reports_are_those_of_the_commands(server, folder):
    for name in ("errors", "connections"):
        answer = server.get("report", file="a.pcapng", name=name)
        assert answer["result"] == report(name, folder / "a.pcapng")
    checks = server.get("report", file="a.pcapng", name="verify")["result"]["checks"]
    failed = {check["name"] for check in checks if check["result"] == "fail"}
    assert failed == set(faults(folder / "a.pcapng")) != set()


def test_a_file_that_is_replaced_is_read_anew(server, folder):
    for count in (10, 20):
        ibscope("generate", "--count", count, "-o", folder / "changing.pcapng")
        frames = len(decode(folder / "changing.pcapng", "frame.number"))
        assert server.get("trace", file="changing.pcapng")["frames"] == frames


def test_a_file_that_is_cut_short_shows_what_it_has(server, folder):
    (folder / "cut.pcapng").write_bytes((folder / "a.pcapng").read_bytes()[:100_001])
    facts = server.get("trace", file="cut.pcapng")
    assert "cut.pcapng" in facts["status"]["error"] + "".join(facts["status"]["notices"])
    assert 100 < facts["frames"] == server.get("items", file="cut.pcapng")["count"]


@pytest.mark.parametrize(
    "route, query",
    [
        ("items", {"filter": "bth.opcod == 1"}),
        ("items", {"level": "nonsense"}),
        ("items", {"from": "-1"}),
        ("frames", {"frames": "1-x"}),
        ("timeline", {"from": 5, "to": 5, "steps": 1}),
        ("timeline", {"from": 0, "to": 5, "steps": 10**9}),
        ("report", {"name": "nothing"}),
    ],
)
def test_a_bad_request_gets_a_message(server, route, query):
    assert server.get(route, 400, file="a.pcapng", **query)["error"]


def test_what_cannot_be_opened_is_an_error_at_the_start(folder):
    (folder / "words.txt").write_text("no trace\n" * 10)
    assert "words.txt" in ibscope("view", folder / "words.txt", "--no-browser", status=2).stderr
    assert "absent" in ibscope("view", folder / "absent", "--no-browser", status=2).stderr


def test_options_of_version_1_are_read_and_broken_ones_are_left_alone(folder, tmp_path):
    stored = tmp_path / "ibscope/viewer.json"
    stored.parent.mkdir()
    sample = (ROOT / "tests/formats/viewer-v1.json").read_text()
    with Server(folder, tmp_path) as server:
        for text in (sample, "\ufeff" + sample.replace("\n", "\r\n")):
            stored.write_text(text)
            assert server.get("start")["settings"] == json.loads(sample)
        stored.write_text("{broken")
        assert server.get("start")["settings"] == {}
        assert stored.read_text() == "{broken"


def test_a_recording_gives_its_messages_and_a_copy_can_be_marked(tmp_path):
    ibscope("generate", "--count", 20, "-o", tmp_path / "a.pcapng")
    ibscope("export", tmp_path / "a.pcapng", "-o", tmp_path / "b.pcap")

    def record(**flags):
        server.post("record", action="start", device="model", replay="a.pcapng", **flags)
        return until(lambda: not (run := server.get("recording"))["running"] and run)

    with Server(tmp_path, tmp_path / ".config") as server:
        refused = server.post("record", 400, action="start", device="model", buffer="much")
        assert refused["error"].startswith("--buffer: ")
        missed = record(output="out.pcapng", when="nak", codes=False)
        assert missed["summary"]["packets"] + missed["summary"]["link_packets"] == 20
        assert missed["missed_trigger"]
        assert missed["output"] == "out.pcapng"

        copy = server.post("convert", file="b.pcap")["file"]
        assert server.get("trace", file=copy)["can_change"]
        assert decode(tmp_path / copy, "frame") == decode(tmp_path / "b.pcap", "frame")
