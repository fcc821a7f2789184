#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ibscope/hw.hpp"

// The times of a VCD. Tools write more than the standard's whole numbers and powers of ten.
namespace ibscope::sim {

// In billionths of the file's unit of time.
using VcdTime = hw::Uint128;

// What follows a '#', such as "3", "3.0" or "1e+06".
std::optional<VcdTime> parse_vcd_time(std::string_view text);

struct TimeScale {
  // Without spaces, such as "1ps", "244ns" or "0.5us".
  static std::optional<TimeScale> parse(std::string_view text);

  // Rounded down. Nothing past 36 years.
  [[nodiscard]] std::optional<std::uint64_t> in_ns(VcdTime time) const;

  hw::Uint128 attoseconds = 1'000'000'000;
};

}  // namespace ibscope::sim
