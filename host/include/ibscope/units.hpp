#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ibscope/text_buffer.hpp"

namespace ibscope {

// Each parser ignores letter case and outer spaces, and throws InputError with the cause.
std::uint64_t parse_number(std::string_view text);   // 42, 0x2a
std::uint64_t parse_size(std::string_view text);     // 4096, 16MiB, 1.5 GB; K, M and G are binary
std::uint64_t parse_time_ns(std::string_view text);  // 10us, 1.5 s; only 0 needs no unit
double parse_share(std::string_view text);           // 50%, 50: from 0 to 1
double parse_real(std::string_view text);            // -12.5, 1e-9

std::string format_size(std::uint64_t bytes);      // 1.5 MiB
std::string format_time(std::uint64_t time_ns);    // 12.3 us
std::string format_seconds(std::int64_t time_ns);  // -0.000012340
// As format_time() gives it.
void append_time(TextBuffer& text, std::uint64_t time_ns);

}  // namespace ibscope
