"""Waveforms of UPLI for the tests, written without the program's own table of signals."""

import json
import subprocess

from support import ROOT, ibscope

EXAMPLES = ROOT / "examples/ualink"
READ, WRITE, ATOMIC = 0x03, 0x28, 0x30


def credit_signals(prefix):
    return {f"{prefix}Credit{name}": bits for name, bits in CREDIT.items()}


CREDIT = {"Vld": 4, "Pool": 4, "VC": 8, "Num": 8}
WIDTHS = {
    **{"ReqVld": 1, "ReqCmd": 6, "ReqTag": 11, "ReqAddr": 57, "ReqLen": 6, "ReqNumBeats": 2},
    **{"ReqSrcPhysAccID": 10, "ReqDstPhysAccID": 10, "ReqAttr": 8, "ReqMetaData": 8},
    **{"ReqPortID": 2, "ReqVC": 2, "ReqPool": 1},
    **{"OrigDataVld": 1, "OrigData": 512, "OrigDataError": 1},
    **{"RdRspVld": 1, "RdRspTag": 11, "RdRspStatus": 4, "RdRspData": 512, "RdRspDataError": 1},
    **{"WrRspVld": 1, "WrRspTag": 11, "WrRspStatus": 4},
    **credit_signals("Req"),
    **credit_signals("OrigData"),
    **credit_signals("RdRsp"),
    **credit_signals("WrRsp"),
}


def vcd(cycles, widths=WIDTHS, period=2, timescale="1ns"):
    """`cycles` has the signals that are not 0, by cycle. A value that is text is written as it is.

    The clock rises in the middle of each cycle.
    """
    lines = [f"$timescale {timescale} $end", "$scope module tb $end", "$var wire 1 ! clk $end"]
    lines += [f"$var wire {bits} s{name} {name} $end" for name, bits in widths.items()]
    lines += ["$upscope $end", "$enddefinitions $end"]
    before = {}
    for cycle in range(max(cycles) + 2):
        lines += [f"#{cycle * period}", "0!"]
        for name in widths:
            value = cycles.get(cycle, {}).get(name, 0)
            if before.get(name) != value:
                lines.append(f"b{value if isinstance(value, str) else format(value, 'b')} s{name}")
            before[name] = value
        lines += [f"#{cycle * period + period // 2}", "1!"]
    return "\n".join(lines) + "\n"


def request(tag, cmd=READ, **more):
    return {"ReqVld": 1, "ReqCmd": cmd, "ReqTag": tag, "ReqAddr": 64 * tag, "ReqLen": 15, **more}


def response(tag, **more):
    return {"RdRspVld": 1, "RdRspTag": tag, "RdRspData": tag, **more}


def credit(count, **more):
    return {"ReqCreditVld": 1, "ReqCreditNum": count - 1, **more}


def random_cycles(chance, count, longest_pause=6):
    cycles, at = {}, 0
    for _ in range(count):
        values = {name: chance.getrandbits(bits) for name, bits in WIDTHS.items()}
        values |= {name: 0 for name in WIDTHS if name.endswith("Vld") and chance.random() < 0.5}
        values |= {name: chance.randrange(4) for name in WIDTHS if name.endswith("Tag")}
        values["ReqCmd"] = chance.choice([READ, WRITE, ATOMIC, chance.getrandbits(6)])
        if chance.random() < 0.1:
            values[chance.choice(["ReqTag", "ReqAddr", "RdRspData", "ReqCreditNum"])] = "x"
        cycles[at] = values
        at += chance.choice([1, 1, 1, chance.randint(1, longest_pause)])
    return cycles


def replay(folder, waveform, *flags, device="model", status=0):
    """The trace, the summary and the messages. `waveform` is text, cycles or a path."""
    path = waveform
    if isinstance(waveform, str | dict):
        path = folder / "waves.vcd"
        path.write_bytes((waveform if isinstance(waveform, str) else vcd(waveform)).encode())
    trace = folder / f"{device}.pcapng"
    arguments = ["--device", device, "--replay", path, "--json", "-o", trace, *flags]
    result = ibscope("record", *arguments, status=status)
    return trace, json.loads(result.stdout or "null"), result.stderr


def run_icarus(folder, *flags):
    """The example bench's waveform, and the words of each transaction that it prints."""
    subprocess.run(
        ["iverilog", "-g2012", "-o", "bench", EXAMPLES / "upli_bench.sv"], cwd=folder, check=True
    )
    result = subprocess.run(
        ["vvp", "-n", "bench", *flags], cwd=folder, check=True, capture_output=True, text=True
    )
    printed = [line.split() for line in result.stdout.splitlines()]
    return folder / "upli.vcd", [words for words in printed if words[0] in ("read", "write")]
