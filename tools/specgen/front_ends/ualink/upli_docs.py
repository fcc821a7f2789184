"""Emits the reference page of UPLI's signals and fields."""

from ...common import banner
from ...docs import table
from .upli import Signal, Upli


def _signal(signal: Signal) -> list[str]:
    bits = f"{signal.ports} × {signal.bits}" if signal.credit else str(signal.bits)
    field = {"vld": "", "data": "`payload`"}.get(signal.role, f"`upli.{signal.role}`")
    note = "required" if signal.required else "our own" if signal.own else ""
    return [f"`{signal.name}`", bits, field, note]


def emit(ualink: Upli) -> str:
    frame = [
        [f"`upli.{f.name}`", str(f.bit), str(f.bits), str(f.presence).replace("None", ""), f.title]
        for f in ualink.fields.values()
    ]
    signals = [_signal(row) for row in ualink.signals if row.role != "added"]
    commands = [[f"`upli.{name}`", f"{code:#04x}"] for name, code in ualink.commands.items()]
    return "\n".join(
        [
            f"<!-- {banner('upli.toml')} -->",
            "# UPLI's signals and fields",
            "",
            "[UALink](../guide/ualink.md) says where these come from. None is confirmed.",
            "",
            *table(["Signal", "Bits", "Field", ""], signals),
            "## The frame",
            "",
            "Bits count from the top bit of the first byte. A beat's data follows, bits 7:0 first.",
            "A frame of version 2 has 16 bytes of",
            "[added signals](../guide/ualink.md#your-own-names) before its data.",
            "",
            *table(["Name", "First bit", "Bits", "Bit in `present`", "Meaning"], frame),
            "## Commands",
            "",
            *table(["Name", "Value"], commands),
        ]
    )
