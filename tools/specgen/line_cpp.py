"""Emits ibscope/protocol/line.hpp: symbols and the 8b/10b encoding table."""

from . import cpp
from .line import Line, number


def _entry(line: Line, symbol: int, positive: bool) -> int:
    byte, control = symbol & 0xFF, symbol > 0xFF
    if control and not line.is_control(byte):
        return 0
    bits, after = line.encode(byte, control, positive)
    return number(bits) | after << 10


def emit(line: Line) -> str:
    body = cpp.constants(line.constants)
    body += [
        "inline constexpr std::uint32_t kControl = 0x100;  // Added to a byte for a K symbol",
        "",
        "// [disparity is positive][symbol]. Bits 9:0 are the code, first on the wire in bit 0;",
        "// bit 10 is the disparity after it. 0 stands for a K symbol that does not exist.",
        "inline constexpr std::array<std::array<std::uint16_t, 512>, 2> kEncoding{{",
    ]
    for positive in (False, True):
        entries = (f"{_entry(line, symbol, positive):#x}" for symbol in range(512))
        body.append(f"    {{{', '.join(entries)}}},")
    body += ["}};", ""]
    return cpp.header_file("line.toml", "ibscope::line", ["<array>", "<cstdint>"], body)
