"""`generate --protocol ethernet`, as tshark reads it and as its flags promise."""

import collections
import itertools
import subprocess
from decimal import Decimal

import pytest
from containers import with_icrc
from support import decode, faults, ibscope, objects, record, report, tshark
from wireshark import wire_bytes

US = 1000
INCAST = "--incast", 4, "--payload", 1000, "--marks", "10%", "--cnp-delay", "3us"


def generate(path, *flags, status=0):
    result = ibscope("generate", "--protocol", "ethernet", "-o", path, *flags, status=status)
    return result.stderr if status else path


def ns(seconds):
    return int(Decimal(seconds) * 10**9)


@pytest.mark.parametrize(
    ("flags", "protocols", "network_at"),
    [
        ([], "eth:ethertype:ip:udp:infiniband", 14),
        (["--roce=ipv6", "--vlan=7"], "eth:ethertype:vlan:ethertype:ipv6:udp:infiniband", 18),
        (["--roce=v1", "--vlan=7,8"], "eth:ethertype:ieee8021ad:ethertype:vlan:ethertype:inf", 0),
    ],
)
def test_each_kind_of_roce_is_well_formed(flags, protocols, network_at, tmp_path):
    path = generate(tmp_path / "t", "--count", 300, "--payload", "0..9000", "--mtu", 1024, *flags)
    command = ["tshark", "-r", path, "-o", "ip.check_checksum:TRUE", "-T", "fields"]
    command += [
        "-o",
        "udp.check_checksum:TRUE",
        "-e",
        "frame.protocols",
        "-e",
        "_ws.expert.message",
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(lines) == 300
    assert all(line.startswith(protocols) and line.endswith("\t") for line in lines)
    for frame in map(bytes.fromhex, wire_bytes(path) if network_at else []):
        assert with_icrc(frame[network_at:-4]) == frame[network_at:]
    assert not faults(path)


def test_a_seed_gives_the_same_file_and_any_opcode_is_carried(tmp_path):
    files = [
        generate(tmp_path / f"{i}", "--mix", "any,stream", "--seed", seed).read_bytes()
        for i, seed in enumerate([5, 5, 6])
    ]
    assert files[0] == files[1] != files[2]
    assert len({row[0] for row in decode(tmp_path / "0", "bth.opcode")}) > 50


def test_faults_are_bad_crcs(tmp_path):
    path = generate(tmp_path / "t", "--faults", "10%")
    kinds = collections.Counter(name for one in objects("decode", path) for name in one["errors"])
    assert set(kinds) == {"fcs", "icrc"} and 60 < kinds.total() < 140


def test_an_incast_has_its_known_figures(tmp_path):
    pauses = "--pause", "20us/100us", "--pause-storm", "1500us@450us"
    path = generate(tmp_path / "t", *INCAST, *pauses, "--vlan", 5, "--count", 4000)
    fields = "frame.time_relative", "frame.len", "ip.src", "ip.dst", "ip.dsfield.ecn"
    frames = tshark(path, *fields, "infiniband.bth.opcode", "macc.cbfc.pause_time.c3")
    end_ns = ns(frames[-1][0])
    found = report("congestion", path)

    assert len(found["flows"]) == 4
    for host, flow in enumerate(sorted(found["flows"], key=lambda one: one["src"]), 1):
        data = [one for one in frames if one[2] == f"10.0.0.{host}"]
        cnps = [one for one in frames if one[3] == f"10.0.0.{host}" and one[5] == "129"]
        assert [one[4] for one in data] == [str(3 if i % 10 == 9 else 2) for i in range(len(data))]
        assert flow["src"].startswith(f"10.0.0.{host}/") and flow["dst"].startswith("10.0.0.5/")
        assert (flow["packets"], flow["marks"]) == (len(data), len(data) // 10)
        assert flow["cnps"] == len(cnps) >= flow["marks"] - 1 > 30
        bits = 8 * sum(int(one[1]) for one in data)
        assert flow["bits_per_second"] == pytest.approx(bits / end_ns * 1e9)
        # A CNP may have to wait for a pause frame, or for another CNP.
        assert 3 * US == flow["mark_to_cnp"]["min_ns"] > flow["mark_to_cnp"]["max_ns"] - 50

    starts = [start for start in range(100 * US, end_ns, 100 * US) if not 430 < start / US < 1950]
    expected_ns = 1500 * US + sum(min(20 * US, end_ns - start) for start in starts)
    (paused,) = found["pauses"]
    assert (paused["dir"], paused["priority"]) == (0, 3)
    assert paused["pauses"] == sum(one[6] == "65535" for one in frames) == len(starts) + 30
    assert paused["paused_ns"] == pytest.approx(expected_ns, abs=50)
    assert [(one["from_ns"], one["duration_ns"]) for one in found["storms"]] == [
        (450 * US, 1500 * US)
    ]

    is_paused = False
    for one in frames:
        is_paused = one[6] == "65535" if one[6] else is_paused
        assert not is_paused or one[3] != "10.0.0.5", one
    checks = {one["name"]: one["result"] for one in objects("verify", path)[0]["checks"]}
    assert checks["pause_ignored"] == checks["cnp_missing"] == "pass"


@pytest.mark.parametrize("gbps", [10, 400])
def test_frames_never_overlap_and_a_long_pause_is_renewed_in_time(gbps, tmp_path):
    flags = "--rate", f"{gbps}g", "--load", "100%", "--marks", "50%", "--link-pause"
    path = generate(tmp_path / "t", *flags, "--pause-storm", "2ms@5us")
    frames = [tuple(map(int, row)) for row in decode(path, "dir", "time_ns", "frame.len")]
    for direction in (0, 1):
        own = [one for one in frames if one[0] == direction]
        for (_, start, length), (_, then, _) in itertools.pairwise(own):
            assert then - start >= 8 * (length + 24) / gbps
    (storm,) = report("congestion", path)["storms"]
    assert storm["priority"] is None and storm["duration_ns"] == pytest.approx(2000 * US, abs=100)
    assert not faults(path)


def test_long_frames_get_through_between_short_pauses(tmp_path):
    path = generate(tmp_path / "t", "--rate=10g", "--payload=4096", "--pause=500ns/1us")
    assert len(decode(path, "dir", where="dir == 1 and frame.len > 4096")) > 10


def test_faulty_hosts_break_the_rules(tmp_path):
    path = generate(tmp_path / "t", *INCAST, "--no-cnps", 1, "--count", 12000)
    (frames,) = faults(path).values()
    blamed = decode(path, "ip.src", "ip.dsfield.ecn", where=f"frame.number in {set(frames)}")
    assert len(frames) >= 1 and blamed == len(frames) * [["10.0.0.1", "3"]]
    path = generate(tmp_path / "u", "--pause", "50us/100us", "--ignore-pauses")
    assert not faults(path) and list(faults(path, "--dscp", "26=3")) == ["pause_ignored"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--roce=v1", "--marks=1%"], "v1 has no ECN"),
        (["--mix=mad"], "Ethernet has no mad"),
        (["--grh=5%"], "--grh is for --protocol infiniband"),
        (["--rate=qdr"], "such as 25g"),
        (["--pause=5us"], "TIME/EVERY"),
        (["--pause=5us/5us"], "shorter than"),
        (["--link-pause"], "need --pause"),
        (["--cnp-delay=1us"], "needs --marks"),
        (["--incast=3", "--mix=stream"], "only connections"),
        (["--vlan=1,2,3"], "one or two"),
    ],
)
def test_flags_that_make_no_sense(flags, message, tmp_path):
    assert message in generate(tmp_path / "t", *flags, status=2)
    assert not (tmp_path / "t").exists()


@pytest.mark.parametrize("flag", ["--vlan=5", "--link-pause", "--rate=40g"])
def test_its_flags_need_the_protocol(flag, tmp_path):
    assert "--protocol" in ibscope("generate", flag, "-o", tmp_path / "t", status=2).stderr


def test_a_recording_keeps_the_figures_even_if_its_link_records_are_overwritten(tmp_path):
    flags = "--rate=25g", "--vlan=5", "--count=1500", "--pause-storm=1200us@400us"
    path, out = generate(tmp_path / "t", *INCAST, *flags), tmp_path / "out.pcapng"
    record(path, out, "--rate=25g")
    sent, seen = (report("congestion", one) for one in (path, out))
    assert [one["cnps"] for one in seen["flows"]] == [one["cnps"] for one in sent["flows"]]
    assert seen["pauses"][0]["paused_ns"] == pytest.approx(1200 * US, abs=100) and not faults(out)

    event = "--when", "macc.cbfc.pause_time.c3 == 0", "--buffer=64KiB"
    assert record(path, out, "--rate=25g", "--device=model", *event)["overwritten"] > 0
    assert report("congestion", out)["storms"][0]["duration_ns"] == pytest.approx(
        1200 * US, abs=100
    )
