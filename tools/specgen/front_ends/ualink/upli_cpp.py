"""Emits ibscope/protocol/upli_tables.hpp: UPLI's commands, channels, fields and signals."""

from ... import cpp
from ...common import camel
from .upli import ANCHORS, BYTE_ROLES, Signal, Upli

TYPES = """\
struct CommandInfo {
  std::string_view name;
  std::uint8_t code;
};

struct ChannelInfo {
  std::string_view name;
  std::uint8_t dir;  // Of its beats. Its credit returns go the other way
};

struct SignalInfo {
  std::string_view name;
  Channel channel;
  bool credit;
  const protocol::HeaderField* field;  // Null for a valid bit, for data and for added signals
  std::uint32_t bits;                  // For one port
  std::uint32_t ports;
  std::uint32_t at;  // Its lowest bit among all the wires
  bool required;
  bool own;  // No public source has it
};
"""


def _signal(signal: Signal) -> str:
    field = "nullptr" if signal.role in ("vld", *BYTE_ROLES) else f"&k{camel(signal.role)}"
    owner = f"Channel::k{camel(signal.channel)}, {cpp.boolean(signal.credit)}, {field}"
    flags = f"{cpp.boolean(signal.required)}, {cpp.boolean(signal.own)}"
    return f'{{"{signal.name}", {owner}, {signal.bits}, {signal.ports}, {signal.at}, {flags}}}'


def _header(anchor: int) -> str:
    return f"protocol::own_header(hw::Protocol::kUalink, {anchor})"


def _enum(name: str, members: list[str]) -> list[str]:
    return [f"enum class {name} : std::uint8_t {{", *(f"  k{each}," for each in members), "};", ""]


def emit(upli: Upli) -> str:
    body = cpp.constants(upli.constants)
    body += [f"inline constexpr std::uint32_t kWireBits = {upli.wire_bits};", ""]
    body += _enum("Channel", [camel(name) for name in upli.directions])
    body += _enum("Signal", [signal.name for signal in upli.signals])
    body += [TYPES]
    for name, code in upli.commands.items():
        body.append(f"inline constexpr std::uint8_t k{camel(name)} = {code:#x};")
    rows = [f'{{"upli.{name}", k{camel(name)}}}' for name in upli.commands]
    body += ["", *cpp.array("CommandInfo", "kCommands", rows)]
    rows = [f'{{"{name}", {direction}}}' for name, direction in upli.directions.items()]
    body += cpp.array("ChannelInfo", "kChannels", rows)
    body += [f"inline constexpr protocol::Header kFrameHeader = {_header(upli.anchor)};"]
    body += [f"inline constexpr protocol::Header kAddedHeader = {_header(upli.added_anchor)};"]
    body += ["// For each anchor, its bit in the field `present`, or 0 if it has none."]
    bits = {field.anchor: 1 << n for n, field in enumerate(upli.optional_fields)}
    rows = [f"{bits.get(anchor, 0):#x}" for anchor in range(ANCHORS)]
    body += cpp.array("std::uint32_t", "kPresenceBits", rows)
    for name, field in upli.fields.items():
        row = f'{{"upli.{name}", {_header(field.anchor)}, {field.bit}, {field.bits}}}'
        body.append(f"inline constexpr protocol::HeaderField k{camel(name)}{row};")
    rows = [f"k{camel(name)}" for name in upli.fields]
    body += ["", *cpp.array("protocol::HeaderField", "kFields", rows)]
    body += cpp.array("SignalInfo", "kSignals", [_signal(signal) for signal in upli.signals])
    return cpp.header_file("upli.toml", "ibscope::upli", ['"ibscope/protocol/packet.hpp"'], body)
