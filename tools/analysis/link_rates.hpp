#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/json.hpp"
#include "ibscope/record.hpp"

namespace ibscope::analysis {

// A rate that a user may name.
struct NamedRate {
  std::string name;
  double gbps = 0;  // Of data
  double line_bits_per_bit = 0;
  bool is_of_one_lane = false;
};

// Those of all front ends, in lower case.
std::vector<NamedRate> named_rates();
// In any letter case. Throws InputError.
NamedRate rate_named(std::string_view name);

// What a trace says of its link's rate, as far as it has been read.
class LinkRates {
 public:
  // What the user says wins.
  explicit LinkRates(std::optional<double> given_bits_per_second = std::nullopt)
      : given_(given_bits_per_second) {}

  // A model or a generator may have a rate that no link state can tell.
  void take_settings(const Json& settings);
  void add(const Record& record) {
    if (record.link_state.up) take_link_state(record);
  }
  // An overwritten recording has lost its link records, but not its summary.
  void take_summary(const Json& summary);

  // Of data. 0 if it is unknown.
  [[nodiscard]] double bits_per_second(std::size_t dir) const {
    return given_.value_or(seen_[dir]);
  }

 private:
  void take_link_state(const Record& record);

  std::optional<double> given_;
  std::array<double, hw::kDirections> seen_{};
};

}  // namespace ibscope::analysis
