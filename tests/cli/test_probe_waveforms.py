"""`record --probe` on waveforms, through the RTL and the model."""

import random
from pathlib import Path

import pytest
from containers import native, roce, writes
from probes import beats_of, probed, run, run_example, stream, stream_widths, transfers
from support import decode, faults, ibscope, objects, record, tshark
from upli import vcd

DEVICES = pytest.mark.parametrize("device", ["sim", "model"])
ONE = '[channels.req]\nwhen = ["valid"]\n'


@DEVICES
def test_a_waveform_of_icarus_gives_the_benchs_own_transfers(tmp_path, device):
    printed = run_example(tmp_path)
    run("vcd2fst", "waves.vcd", "waves.fst")
    for waves in ("waves.vcd", "waves.fst"):
        record(waves, "all.pcapng", "--probe", "bus.toml", "--device", device)
        assert transfers("all.pcapng") == printed and len(printed) > 600
    assert faults("all.pcapng") == {}
    record("all.pcapng", "again.pcapng", "--device", device)
    assert transfers("again.pcapng") == printed


@DEVICES
def test_a_keyed_trigger_fires_on_the_one_late_read(tmp_path, device):
    reads = [one for one in run_example(tmp_path) if one[1] == "ar"]
    time, _, (late_id, _, _) = reads[137]
    flags = "--probe", "bus.toml", "--device", device, "--trigger", "late-read.trigger"
    summary = record("waves.vcd", "late.pcapng", *flags)
    assert summary["trigger_time_ns"] == time + 1000
    assert summary["trigger_key"]["fields"] == {"ar.id": late_id}
    trigger = Path("late-read.trigger")
    trigger.write_text(trigger.read_text().replace("1us", "3us"))
    assert not record("waves.vcd", "late.pcapng", *flags, status=1)["triggered"]


def test_slices_joins_inversions_a_reset_and_named_values():
    probe = """reset = "!rst_n"
        [channels.req]
        when = ["!valid_n"]
        [channels.req.fields]
        page = "addr[31:12]"
        both = ["hi", "addr[3:0]"]
        low = "!hi"
        kind = { signal = "hi", values = { idle = 0, busy = 5 } }
    """
    widths = {"rst_n": 1, "valid_n": 1, "addr": 32, "hi": 3}
    cycles = {at: {"rst_n": int(at > 1), "valid_n": 1} for at in range(8)}
    cycles[0] = {}
    cycles[4] |= {"valid_n": 0, "addr": 0xABCDE127, "hi": 5}
    assert probed(probe, widths, cycles, "--when", "req.kind == busy")["triggered"]
    assert decode("out.pcapng", "time_ns", "req.page", "req.both", "req.low") == [
        ["45", str(0xABCDE), str(0x57), "2"]
    ]
    assert "kind busy" in ibscope("decode", "out.pcapng").stdout


@pytest.mark.parametrize("seed", range(6))
def test_fields_of_any_widths_come_out_and_fire_triggers(seed):
    chance = random.Random(seed)
    probe, widths = "", {}
    for channel in range(8):
        widths[f"v{channel}"], left, fields = 1, 512, []
        while left and len(fields) < 9:
            name = f"s{channel}_{len(fields)}"
            widths[name] = min(left, chance.choice([1, 3, 17, 31, 32, 33, 64, 65, 200]))
            left -= widths[name]
            fields.append(f'{name} = "{name}"')
        probe += f'[channels.c{channel}]\nwhen = ["v{channel}"]\ndir = {channel % 2}\n'
        probe += f"fields = {{ {', '.join(fields)} }}\n"
    cycles = {at: {name: chance.getrandbits(n) for name, n in widths.items()} for at in range(40)}
    frames = [(at, n) for at in cycles for n in range(8) if cycles[at][f"v{n}"]]
    signals = [name for name in widths if name[0] == "s"]
    at, channel = chance.choice(frames)
    name = chance.choice([s for s in signals if s[1] == str(channel) and widths[s] <= 64] or ["s"])
    when = f"c{channel}" + (f".{name} == {cycles[at][name]}" if name != "s" else "")
    probed(probe, widths, cycles, "--when", when)
    rows = decode("out.pcapng", "time_ns", "dir", *(f"c{s[1]}.{s}" for s in signals))
    assert len(rows) == len(frames)
    for (at, channel), (time, direction, *values) in zip(frames, rows, strict=True):
        assert (int(time), int(direction)) == (10 * at + 5, channel % 2)
        shown = {
            name: int(value, 10 if widths[name] <= 64 else 16)
            for name, value in zip(signals, values, strict=True)
            if value
        }
        assert shown == {s: cycles[at][s] for s in signals if s[1] == str(channel)}
    first_match = decode("out.pcapng", "frame.number", where=when)[0]
    assert decode("out.pcapng", "frame.number", where="trigger") == [first_match]


@DEVICES
def test_x_and_z_are_reported_and_never_read_as_zero(device):
    cycles = {
        1: {"valid": 1, "a": "1x", "b": 2},
        2: {"valid": 1, "a": 0, "b": "z"},
        3: {"valid": 1},
    }
    probe = ONE + 'fields = { a = "a", b = "b" }'
    flags = "--device", device, "--when", "req.a == 0 and req.b == 0"
    probed(probe, {"valid": 1, "a": 4, "b": 4}, cycles, *flags)
    assert decode("out.pcapng", "req.a", "req.b", "error") == [
        ["", "2", "1"],
        ["0", "", "1"],
        ["0", "0", "0"],
    ]
    assert decode("out.pcapng", "frame.number", where="trigger") == [["3"]]
    assert "a X  b 2" in ibscope("decode", "out.pcapng").stdout
    assert faults("out.pcapng") == {"symbols": [1, 2]}


@pytest.mark.parametrize("width", [1, 3, 8, 64])
def test_a_streams_packets_come_whole(width):
    chance = random.Random(width)
    packets = [chance.randbytes(length) for length in (1, 15, 16, 17, 64, 65, 700)]
    beats = [beat for packet in packets for beat in beats_of(packet, width)]
    cycles = {2 * at + chance.randrange(2): beat for at, beat in enumerate(beats)}
    when = f"payload[0:2] == {packets[4][:2].hex(':')}"
    probed(stream("tx"), stream_widths(width), cycles, "--when", when)
    assert decode("out.pcapng", "payload") == [[packet.hex()] for packet in packets]
    assert decode("out.pcapng", "frame.number", where="trigger") == [["5"]]


def carried(protocol, packets, width=64):
    both = "".join(
        stream(name, name, f'carries = "{protocol}"\ndir = {number}')
        for number, name in enumerate(["tx", "rx"])
    )
    beats = [beat for way, one in packets for beat in beats_of(one, width, ["tx", "rx"][way])]
    return both, stream_widths(width, "tx") | stream_widths(width, "rx"), dict(enumerate(beats))


@DEVICES
def test_roce_on_a_stream_of_512_bits_gets_all_analysis(device):
    packets = [(way, roce(way, rest)) for way, rest in writes()]
    probed(*carried("ethernet", packets), "--device", device, "--when", "ack and bth.psn == 105")
    expected = [100, 101, 102, 102, 103, 104, 105, 105]
    assert [int(psn) for (psn,) in tshark("out.pcapng", "infiniband.bth.psn")][:8] == expected
    assert tshark("out.pcapng", "frame.len") == [[str(len(one))] for _, one in packets]
    assert decode("out.pcapng", "frame.number", where="trigger") == [["8"]]
    assert len(objects("decode", "out.pcapng", "--level", "transport")) == 4
    assert faults("out.pcapng") == {}

    way, frame = packets[1]
    packets[1] = way, frame[:100] + b"\xff" + frame[101:]
    probed(*carried("ethernet", packets), "--device", device, "--when", "error.icrc")
    assert decode("out.pcapng", "frame.number", where="trigger and tx") == [["2"]]
    assert faults("out.pcapng")["crc"] == [2]


def test_a_stream_can_carry_infiniband():
    packets = [(way, native(way, rest)) for way, rest in writes()]
    probed(*carried("infiniband", packets), "--when", "lrh.slid == 2")
    assert len(tshark("out.pcapng", "infiniband.bth.psn", where="infiniband.lrh")) == 16
    assert decode("out.pcapng", "frame.number", where="trigger") == [["4"]]
    assert faults("out.pcapng") == {}


@pytest.mark.parametrize("width", [16, 64])
@pytest.mark.parametrize("protocol", ["infiniband", "ethernet"])
def test_both_widths_of_the_engine_check_carried_packets_as_the_model_does(protocol, width):
    ibscope("generate", "--protocol", protocol, "--count", 300, "--payload", "0..150", "-o", "sent")
    chance, packets = random.Random(width), []
    for way, frame in decode("sent", "dir", "frame", where="bth"):
        damaged = bytearray.fromhex(frame)
        if chance.random() < 0.3:
            damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        packets.append((int(way), bytes(damaged)))
    drop = "bth.psn & 3 == 1 or aeth.msn & 1 == 1 or payload[1] & 7 == 2 or reth.dmalen > 100"
    results = []
    for device in ("sim", "model"):
        probed(*carried(protocol, packets, width), "--device", device, "--drop", drop)
        results.append(decode("out.pcapng", "frame", "error.icrc", "error.vcrc", "error.length"))
    assert results[0] == results[1]
    assert 50 < len(results[0]) < len(packets) and any(row[1] == "1" for row in results[0])


def test_a_packet_that_never_ends_is_counted_in_a_gap():
    beats = beats_of(bytes(20), 8) + beats_of(bytes(20), 8)[:2]
    summary = probed(stream("tx"), stream_widths(8), dict(enumerate(beats)))
    assert (summary["packets"], summary["lost"]) == (1, 1)


def test_a_pause_of_the_dump_joins_no_packets():
    beats = beats_of(b"ab", 1) + beats_of(b"cd", 1) + beats_of(b"ef", 1)
    probed(stream("tx"), stream_widths(1), dict(enumerate(beats)))
    text = Path("bus.vcd").read_text()
    pause = "#10\n$dumpoff x! $end\n#30\n$dumpon 0! b1 stlast $end\n"
    Path("bus.vcd").write_text(text[: text.index("#10\n")] + pause + text[text.index("#35\n") :])
    assert record("bus.vcd", "out.pcapng", "--probe", "bus.toml")["lost"] == 1
    assert decode("out.pcapng", "payload") == [[b"ef".hex()]]


READY = {
    "axi4-lite": (
        {"arvalid": 1, "arready": 1, "araddr": 32, "rvalid": 1, "rready": 1, "rdata": 32},
        "ar.addr",
    ),
    "axi4-wide": ({"wvalid": 1, "wready": 1, "wdata": 512, "wstrb": 64}, "w.strb"),
    "axi-stream": ({"tvalid": 1, "tdata": 32, "tuser": 4}, "t.user"),
    "wishbone": (
        {"cyc": 1, "stb": 1, "ack": 1, "we": 1, "adr": 30, "dat_i": 32, "dat_o": 32},
        "write.adr",
    ),
    "wishbone-pipelined": (
        {"cyc": 1, "stb": 1, "ack": 1, "we": 1, "adr": 30, "dat_i": 32, "dat_o": 32, "stall": 1},
        "req.adr",
    ),
}


@pytest.mark.parametrize("name", READY)
def test_the_ready_probes_take_a_prefix(name):
    widths, field = READY[name]
    values = {f"m_{one}": 1 if bits == 1 else 9 for one, bits in widths.items() if one != "stall"}
    Path("bus.vcd").write_text(vcd({2: values}, {f"m_{one}": n for one, n in widths.items()}))
    record("bus.vcd", "out.pcapng", "--probe", name, "--prefix", "m_", "--probe-clock", "clk")
    assert decode("out.pcapng", field, where=field) == [["9"]]


@pytest.mark.parametrize(
    "probe, message",
    [
        (ONE + 'fields = { a = "adress" }', "address"),
        (ONE + 'feilds = { a = "address" }', "bus.toml:5: unknown key 'feilds'"),
        (ONE + 'fields = { a = "address", A = "wide" }', "bus.toml:5: a: it is given twice"),
        ('[channels.bth]\nwhen = ["valid"]', "bus.toml:3: bth: 'bth' has a meaning already"),
        (ONE + 'fields = { a = "wide", b = "address" }', "bus.toml:5: with b, the fields of req"),
        (ONE + 'fields = { a = "address[40:3]" }', "address"),
        (ONE + 'fields = { a = "address[0:3]" }', "runs against its bits"),
        (
            ONE + 'fields = { a = "address" }\n[channels.c]\nwhen = ["valid"]\n'
            'answers = "req"\nkey = ["a"]\nfields = { a = "address[0]" }',
            "bus.toml:10: the key c.a has 1 bit(s)",
        ),
        (ONE + 'answers = "nothing"', "bus.toml:5: req: there is no other channel nothing"),
        ('[channels.req]\nwhen = ["address"]', "bus.toml:4: 'address' has 32 bits"),
        ("".join(ONE.replace("req", f"c{n}") for n in range(9)), "at most 8 channels"),
        ("[channels.req", "bus.toml:3:"),
    ],
)
def test_a_bad_probe_is_refused_with_its_place(probe, message):
    Path("bus.toml").write_text(f'name = "bus"\nclock = "clk"\n{probe}')
    Path("bus.vcd").write_text(vcd({1: {}}, {"valid": 1, "address": 32, "wide": 500}))
    command = "record", "--probe", "bus.toml", "--replay", "bus.vcd", "-o", "out.pcapng"
    assert message in ibscope(*command, status=2).stderr
    assert not Path("out.pcapng").exists()
