"""Emits one register file per block, with a port for each register."""

from . import sv
from .common import banner, camel
from .engine import Block, Names, Register

STORED = ("setting", "table", "live")
LOCKED = ("setting", "table")


def _type(register: Register) -> str:
    """Arrays are packed, because Verilator copies an unpacked port on every clock."""
    shape = f" [{camel(register.count_name)}-1:0]" if register.count_name else ""
    if register.struct:
        return f"{register.struct.name}_t{shape}"
    return f"logic{shape}[{register.bits - 1}:0]" if shape else sv.logic(register.bits)


def _ports(register: Register) -> list[str]:
    if register.in_ram:
        return []
    ports = []
    if register.access in ("status", "flags"):
        ports.append(f"input  {_type(register)} {register.name}_i")
    if register.access in (*STORED, "command"):
        ports.append(f"output {_type(register)} {register.name}_o")
    if register.access == "flags":
        ports.append(f"output {_type(register)} {register.name}_clear_o")
    return ports


def _hit(block: Block, register: Register, half: int) -> str:
    """True when the request addresses the given half of any element."""
    first = block.address + register.offset + 4 * half
    if not register.count_name:
        return f"address == 16'h{first:x}"
    index_mask = ((1 << (register.count - 1).bit_length()) - 1) * register.stride
    in_range = f"(32'(address) & 'h{index_mask:x}) / {register.stride} < "
    return (
        f"(address & ~16'h{index_mask:x}) == 16'h{first:x} && "
        f"{in_range}{camel(register.count_name)}"
    )


def _index(register: Register) -> str:
    low = register.stride.bit_length() - 1
    return f"address[{low}+:$clog2({camel(register.count_name or '')})]"


def _element(register: Register, suffix: str) -> str:
    return register.name + suffix + (f"[{_index(register)}]" if register.count_name else "")


def _write(block: Block, register: Register) -> list[str]:
    if register.access not in (*STORED, "command", "flags"):
        return []
    wide = register.bits > 32
    target = _element(register, "_clear_o" if register.access == "flags" else "_o")
    value = f"request_i.data[{(register.bits - 1) % 32}:0]"
    unlocked = "!locked_i && " if register.access in LOCKED else ""
    statement = f"{target} <= {{{value}, low_q}};" if wide else f"{target} <= {value};"
    if register.in_ram:
        index = f"$bits(write_o.index)'({_index(register)})"
        statement = f"{{write_o.{register.name}, write_o.index}} <= {{1'b1, {index}}};"
    lines = [f"if ({unlocked}{_hit(block, register, int(wide))}) {statement}"]
    if wide:
        lines.append(f"if ({_hit(block, register, 0)}) low_q <= request_i.data;")
    if wide and register.in_ram:
        lines.append(f"if ({_hit(block, register, 1)}) write_o.entry[31:0] <= low_q;")
    return lines


def _answer(hit: str, value: str) -> str:
    """An OR of all answers is a tree of gates, where a row of `if`s would be a chain."""
    return f"answer |= {hit} ? 64'({value}) : '0;"


def _read(block: Block, register: Register) -> list[str]:
    if register.access in ("table", "command"):
        return []
    source = _element(register, "_o" if register.access in STORED else "_i")
    if register.value:
        source = camel(register.value)
    if register.bits <= 32:
        return [_answer(_hit(block, register, 0), f"32'({source})")]
    return [
        _answer(_hit(block, register, 0), source),
        f"latches |= {_hit(block, register, 0)};",
        _answer(_hit(block, register, 1), "high_q"),
    ]


def _reset(register: Register) -> list[str]:
    return [f"{register.name}_o <= '0;"] if register.access in ("setting", "live") else []


def _pulse(register: Register) -> list[str]:
    if register.in_ram:
        return [f"write_o.{register.name} <= '0;"]
    suffix = {"command": "_o", "flags": "_clear_o"}.get(register.access)
    return [f"{register.name}{suffix} <= '0;"] if suffix else []


def _indent(depth: int, lines: list[str]) -> list[str]:
    return ["  " * depth + line for line in lines]


def emit(names: Names, block: Block, next_address: int) -> str:
    registers = block.registers
    ports = ["input  logic clk_i", "input  logic rst_i", "input  reg_request_t request_i"]
    if any(register.access in LOCKED for register in registers):
        ports.append("input  logic locked_i")
    ports.append("output logic [31:0] read_data_o")
    ports += [port for register in registers for port in _ports(register)]
    has_ram = any(register.in_ram for register in registers)
    if has_ram:
        ports.append(f"output {block.name}_write_t write_o")
    versions = f"major_version: {block.major_version}, version: {block.version}"
    header = f"block_header_t'{{block_type: {block.type}, {versions}}}"
    answers = [
        _answer(f"address == 16'h{block.address:x}", header),
        _answer(f"address == 16'h{block.address + 4:x}", f"32'h{next_address:x}"),
        *(line for register in registers for line in _read(block, register)),
    ]
    parameters = ",\n".join(
        f"    parameter int unsigned {camel(name)} = Max{camel(name)}" for name in block.parameters
    )
    wide = [register for register in registers if register.bits > 32]
    writes_wide = any(register.access in STORED for register in wide)
    reads_wide = any(register.access != "table" for register in wide)
    lines = [
        f"// {banner(names.source)}",
        f"module {block.name}_registers",
        f"  import {names.stem}_pkg::*, {names.request_package}::*;",
        f"#(\n{parameters}\n) (" if parameters else "(",
        ",\n".join(_indent(2, ports)),
        ");",
        "  logic [15:0] address;",
        "  assign address = request_i.address;",
        "  logic unused_data;",
        "  assign unused_data = ^request_i.data;",
        *(["  logic [31:0] low_q;"] if writes_wide else []),
        *(["  logic [31:0] high_q;"] if reads_wide else []),
        "",
        "  always_ff @(posedge clk_i) begin",
        *_indent(2, [line for register in registers for line in _pulse(register)]),
        "    if (request_i.write) begin",
        *(["      write_o.entry <= {2{request_i.data}};"] if has_ram else []),
        *_indent(3, [line for register in registers for line in _write(block, register)]),
        "    end",
        "    if (rst_i) begin",
        *_indent(3, [line for register in registers for line in _reset(register)]),
        *_indent(3, [line for register in registers for line in _pulse(register)]),
        "    end",
        "  end",
        "",
        "  always_ff @(posedge clk_i) begin",
        "    read_data_o <= '0;",
        "    if (request_i.read) begin",
        "      /* verilator lint_off UNUSEDSIGNAL */",
        "      logic [63:0] answer;",
        "      logic latches;",
        "      /* verilator lint_on UNUSEDSIGNAL */",
        "      {answer, latches} = '0;",
        *_indent(3, answers),
        "      read_data_o <= answer[31:0];",
        *(["      if (latches) high_q <= answer[63:32];"] if reads_wide else []),
        "    end",
        "  end",
        "endmodule",
        "",
    ]
    return "\n".join(lines)
