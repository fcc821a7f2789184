"""Emits upli_spec_pkg: UPLI's wires, and the frame that each beat becomes."""

from ... import sv
from ...common import camel
from .upli import Signal, Upli


def _struct(name: str, highest_first: list[str]) -> list[str]:
    return ["typedef struct packed {", *(f"  {row};" for row in highest_first), f"}} {name};", ""]


def _wire(signal: Signal) -> str:
    if signal.credit:
        return f"logic [Ports-1:0][{signal.bits - 1}:0] {signal.member}"
    return f"{sv.logic(signal.bits)} {signal.member}"


def _frame(upli: Upli) -> list[str]:
    rows = []
    position = 0
    for field in upli.fields.values():
        if field.bit > position:
            rows.append(f"{sv.logic(field.bit - position)} unnamed{position}")
        rows.append(f"{sv.logic(field.bits)} {field.name}")
        position = field.bit + field.bits
    return _struct("frame_t", rows)


def _frame_function(upli: Upli, channel: str, credit: bool) -> list[str]:
    name = f"{channel}_credit_frame" if credit else f"{channel}_frame"
    port = "[port]" if credit else ""
    parameters = "input wires_t wires, input signals_t known, input signals_t unknown"
    if credit:
        parameters += ", input logic [$clog2(Ports)-1:0] port"
    lines = [
        f"function automatic frame_t {name}({parameters});",
        "  frame_t frame;",
        "  frame = '0;",
        f"  frame.version = {upli.fields['version'].bits}'(FrameVersion);",
        f"  frame.channel = {list(upli.directions).index(channel)};",
    ]
    if credit:
        lines += ["  frame.credit = 1;", "  frame.port = port;"]
        lines += [f"  frame.present[{upli.fields['port'].presence}] = 1;"]
    for signal in upli.signals:
        if (signal.channel, signal.credit) != (channel, credit) or signal.role == "vld":
            continue
        lines.append(f"  if (unknown.{signal.member}) frame.unknown = 1;")
        if signal.role == "added":
            version = f"{upli.fields['version'].bits}'(AddedVersion)"
            lines.append(f"  if (known.{signal.member}) frame.version = {version};")
        elif signal.role != "data":
            lines += [
                f"  if (known.{signal.member}) frame.{signal.role} = wires.{signal.member}{port};",
                f"  frame.present[{upli.fields[signal.role].presence}] = known.{signal.member};",
            ]
    return [*lines, "  return frame;", "endfunction", ""]


def emit(upli: Upli) -> str:
    body = sv.constants(upli.constants)
    body += _struct("wires_t", [_wire(signal) for signal in reversed(upli.signals)])
    body += _struct("signals_t", [f"logic {signal.member}" for signal in reversed(upli.signals)])
    body += ["// The first byte is highest.", *_frame(upli)]
    anchors = {"frame": upli.frame_anchor, "payload": upli.payload_anchor, "upli": upli.anchor}
    for name, anchor in (anchors | {"added": upli.added_anchor}).items():
        body.append(f"localparam int unsigned {camel(name)}Anchor = {anchor};")
    body += [
        f"localparam int unsigned OptionalFields = {len(upli.optional_fields)};",
        "// The anchor for each bit of `present`.",
        sv.word_table("FieldAnchors", 5, [field.anchor for field in upli.optional_fields]),
        "",
        "// Each of these takes only its own channel from the wires.",
        "/* verilator lint_off UNUSEDSIGNAL */",
    ]
    for channel in upli.directions:
        body += _frame_function(upli, channel, False) + _frame_function(upli, channel, True)
    return sv.package("upli.toml", "upli_spec_pkg", [*body, "/* verilator lint_on UNUSEDSIGNAL */"])
