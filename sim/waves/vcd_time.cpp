#include "waves/vcd_time.hpp"

#include <algorithm>
#include <charconv>

#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

constexpr int kPlacesOfTime = 9;
constexpr hw::Uint128 kQuintillion = 1'000'000'000'000'000'000;
constexpr hw::Uint128 kLargestScaled = kQuintillion * kQuintillion;

// A decimal number times ten to the power of `places`, to the nearest whole one. A double would
// lose the last digits of a late time.
std::optional<hw::Uint128> scaled_decimal(std::string_view text, std::int64_t places) {
  hw::Uint128 value = 0;
  bool has_digits = false;
  bool has_point = false;
  for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
    if (text[0] == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (text[0] < '0' || text[0] > '9' || value > kLargestScaled) return std::nullopt;
    value = 10 * value + static_cast<unsigned>(text[0] - '0');
    places -= has_point;
    has_digits = true;
  }
  if (!has_digits) return std::nullopt;
  if (!text.empty()) {
    text.remove_prefix(text.substr(1).starts_with('+') ? 2 : 1);
    std::int8_t exponent = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    places += exponent;
  }
  for (; places > 0 && value <= kLargestScaled; --places) value *= 10;
  for (; places < 0; ++places) value = (value + (places == -1 ? 5 : 0)) / 10;
  return value <= kLargestScaled ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<VcdTime> parse_vcd_time(std::string_view text) {
  return scaled_decimal(text, kPlacesOfTime);
}

std::optional<TimeScale> TimeScale::parse(std::string_view text) {
  std::string lower = lower_case(text);
  if (lower.ends_with("sec")) lower.resize(lower.size() - 2);
  std::int64_t places = 0;
  for (const std::string_view unit : {"as", "fs", "ps", "ns", "us", "ms", "s"}) {
    if (lower.ends_with(unit)) {
      const auto length = scaled_decimal(lower.substr(0, lower.size() - unit.size()), places);
      return length ? std::optional(TimeScale{*length}) : std::nullopt;
    }
    places += 3;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> TimeScale::in_ns(VcdTime time) const {
  constexpr hw::Uint128 kLatest = (hw::Uint128{1} << 60) * kQuintillion;
  hw::Uint128 product = 0;
  if (__builtin_mul_overflow(time, attoseconds, &product) || product > kLatest) return std::nullopt;
  return static_cast<std::uint64_t>(product / kQuintillion);
}

}  // namespace ibscope::sim
