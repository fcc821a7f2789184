#include "link_flags.hpp"

#include <array>
#include <span>

#include "ibscope/units.hpp"

namespace ibscope::cli {

void add_speed_flags(Command& command, sim::LinkSpeed& speed) {
  command.option(
      "--rate", "sdr|ddr|qdr", "The link's rate (default sdr)", [&speed](const auto& text) {
        speed.rate =
            static_cast<hw::Rate>(1 + parse_choice(text, std::span(hw::kRateNames).subspan(1)));
      });
  command.option("--width", "4x|1x", "The link's width (default 4x)", [&speed](const auto& text) {
    speed.lanes =
        parse_choice(text, std::array<std::string_view, 2>{"4x", "1x"}) == 0 ? line::kLanes : 1;
  });
}

std::vector<std::string> speed_flags(const sim::LinkSpeed& speed) {
  return {fmt::format("--rate={}", name(speed.rate)), fmt::format("--width={}x", speed.lanes)};
}

std::uint8_t parse_lanes(std::string_view text) {
  unsigned lanes = 0;
  if (lower_case(text) == "none") return 0;
  for (const auto lane : split(text, ',')) lanes |= 1U << parse_between(lane, 0, line::kLanes - 1);
  return static_cast<std::uint8_t>(lanes);
}

bool parse_reversed(std::string_view text) {
  return parse_choice(text, std::array<std::string_view, 2>{"normal", "reversed"}) == 1;
}

std::string describe(const hw::LinkState& link) {
  if (!link.up) return link.overrun ? "down, its clock is too fast" : "down";
  constexpr std::array<std::string_view, 4> kRates{"at an unknown rate", "SDR", "DDR", "QDR"};
  std::string text =
      fmt::format("{} {}", link.wide ? "4X" : "1X", kRates[static_cast<std::size_t>(link.rate)]);
  if (link.reversed) text += ", reversed";
  for (std::uint32_t lane = 0; lane < line::kLanes; ++lane) {
    if ((link.inverted >> lane & 1) != 0) text += fmt::format(", lane {} inverted", lane);
  }
  return text;
}

std::uint64_t parse_between(std::string_view text, std::uint64_t low, std::uint64_t high) {
  const std::uint64_t value = parse_number(text);
  if (value < low) throw InputError(fmt::format("{} is less than {}", in_quotes(text), low));
  if (value > high) throw InputError(fmt::format("{} is more than {}", in_quotes(text), high));
  return value;
}

}  // namespace ibscope::cli
