#include "ibscope/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>

#include "ibscope/error.hpp"
#include "ibscope/hw.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_buffer.hpp"

namespace ibscope {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr auto kPlainUnits = std::to_array<Unit>({{"", 1}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"", 1},
                                                 {"b", 1},
                                                 {"k", 1 << 10},
                                                 {"kib", 1 << 10},
                                                 {"kb", 1'000},
                                                 {"m", 1 << 20},
                                                 {"mib", 1 << 20},
                                                 {"mb", 1'000'000},
                                                 {"g", 1 << 30},
                                                 {"gib", 1 << 30},
                                                 {"gb", 1'000'000'000}});
constexpr auto kTimeUnits = std::to_array<Unit>({{"ns", 1},
                                                 {"us", 1'000},
                                                 {"\u00b5s", 1'000},
                                                 {"\u03bcs", 1'000},
                                                 {"ms", 1'000'000},
                                                 {"s", kSecond},
                                                 {"min", 60 * kSecond},
                                                 {"h", 3600 * kSecond}});

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw InputError(fmt::format("{} {}", in_quotes(text), cause));
}

// Exact, so that 0.1s is 100,000,000 ns and not one less.
std::uint64_t parse_scaled(std::string_view text, std::span<const Unit> units,
                           std::string_view expected) {
  const std::string lower = lower_case(trim(text));
  const char* const end = lower.data() + lower.size();
  const bool hex = lower.starts_with("0x");
  std::uint64_t whole = 0;
  auto [next, status] = std::from_chars(lower.data() + (hex ? 2 : 0), end, whole, hex ? 16 : 10);
  if (status == std::errc::result_out_of_range) refuse(text, "is too large");
  if (status != std::errc()) refuse(text, expected);

  std::uint64_t fraction = 0;
  std::uint64_t divisor = 1;
  if (!hex && next != end && *next == '.') {
    for (++next; next != end && *next >= '0' && *next <= '9'; ++next) {
      if (divisor > kSecond * kSecond) refuse(text, "has too many decimals");
      fraction = fraction * 10 + static_cast<unsigned>(*next - '0');
      divisor *= 10;
    }
  }
  const std::string_view suffix = trim({next, end});
  if (suffix.empty() && whole == 0 && fraction == 0) return 0;
  for (const Unit& unit : units) {
    if (unit.name != suffix) continue;
    if (unit.factor == 1 && fraction != 0) refuse(text, "is not a whole number");
    const hw::Uint128 value =
        hw::Uint128{whole} * unit.factor + hw::Uint128{fraction} * unit.factor / divisor;
    if (value > std::numeric_limits<std::uint64_t>::max()) refuse(text, "is too large");
    return static_cast<std::uint64_t>(value);
  }
  refuse(text, expected);
}

std::string format_scaled(std::uint64_t value, double step, std::span<const char* const> names) {
  auto scaled = static_cast<double>(value);
  std::size_t unit = 0;
  for (; scaled >= step && unit + 1 < names.size(); ++unit) scaled /= step;
  return fmt::format("{:.{}g} {}", scaled, scaled < 10'000 ? 4 : 12, names[unit]);
}

}  // namespace

std::uint64_t parse_number(std::string_view text) {
  return parse_scaled(text, kPlainUnits, "is not a number such as 42 or 0x2a");
}

std::uint64_t parse_size(std::string_view text) {
  return parse_scaled(text, kSizeUnits, "is not a size such as 4096, 64KiB, 16MiB or 1GiB");
}

std::uint64_t parse_time_ns(std::string_view text) {
  return parse_scaled(text, kTimeUnits,
                      "is not a time such as 10us; the units are ns, us, ms, s, min and h");
}

double parse_real(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const char* const end = digits.data() + digits.size();
  double value = 0;
  const auto [next, status] = std::from_chars(digits.data(), end, value);
  if (status != std::errc() || next != end || !std::isfinite(value)) {
    refuse(text, "is not a number such as 12.5 or 1e-9");
  }
  return value;
}

double parse_share(std::string_view text) {
  std::string_view digits = trim(text);
  const bool marked = digits.ends_with('%');
  if (marked) digits.remove_suffix(1);
  const double percent = parse_real(digits);
  if (percent < 0 || percent > 100) refuse(text, "is not between 0% and 100%");
  if (!marked && percent > 0 && percent < 1) {
    refuse(text, "could be a fraction or a percentage; write it with %");
  }
  return percent / 100;
}

std::string format_size(std::uint64_t bytes) {
  return format_scaled(bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_seconds(std::int64_t time_ns) {
  const std::uint64_t size_ns = time_ns < 0 ? 0 - static_cast<std::uint64_t>(time_ns) : time_ns;
  return TextBuffer().add(time_ns < 0 ? "-" : "", Seconds{size_ns}).str();
}

void append_time(TextBuffer& text, std::uint64_t time_ns) {
  // Most latencies need no rounding, and so no floating point.
  if (time_ns < 1000) {
    text.add(time_ns, " ns");
  } else if (time_ns < 10'000) {
    const std::size_t end = text.size() + std::string_view("1.234").size();
    text.add(Seconds{time_ns * 1'000'000}).truncate(end);
    while (text.back() == '0') text.pop_back();
    if (text.back() == '.') text.pop_back();
    text.add(" us");
  } else {
    text.add(format_scaled(time_ns, 1000, std::array{"ns", "us", "ms", "s"}));
  }
}

std::string format_time(std::uint64_t time_ns) {
  TextBuffer text;
  append_time(text, time_ns);
  return text.str();
}

}  // namespace ibscope
