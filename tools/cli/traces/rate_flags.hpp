#pragma once

#include <cstdint>
#include <optional>

#include "analysis/link_rates.hpp"
#include "command_line.hpp"

namespace ibscope::cli {

// How fast the user says that a trace's link is.
class RateFlags {
 public:
  // --rate, --width and --gbps. They point into this object.
  capture::Options options();

  // Of data. Nothing if no flag was given. Throws InputError.
  [[nodiscard]] std::optional<double> bits_per_second() const;
  [[nodiscard]] std::optional<double> line_bits_per_bit() const;

 private:
  std::optional<analysis::NamedRate> rate_;
  std::optional<std::uint32_t> lanes_;
  std::optional<double> gbps_;
};

}  // namespace ibscope::cli
