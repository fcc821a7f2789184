#include "traces/rate_flags.hpp"

#include "fabric/rates.hpp"
#include "ibscope/units.hpp"

namespace ibscope::cli {
namespace {

std::uint32_t parse_width(std::string_view text) {
  std::vector<std::string> names;
  names.reserve(fabric::kWidths.size());
  for (const fabric::Width& width : fabric::kWidths)
    names.push_back(fmt::format("{}x", width.lanes));
  return fabric::kWidths[parse_choice(text, names)].lanes;
}

}  // namespace

capture::Options RateFlags::options() {
  std::vector<std::string> names;
  for (analysis::NamedRate& rate : analysis::named_rates()) names.push_back(std::move(rate.name));
  return capture::Options()
      .heading("The link's rate, for a trace that does not say it")
      .option("rate", "RATE", fmt::to_string(fmt::join(names, ", ")),
              [this](const auto& text) { rate_ = analysis::rate_named(text); })
      .option("width", "WIDTH", "Of InfiniBand: 1x, 2x, 4x, 8x or 12x (default 4x)",
              [this](const auto& text) { lanes_ = parse_width(text); })
      .option("gbps", "N", "The data rate of any other link, such as 100",
              [this](const auto& text) {
                gbps_ = parse_real(text);
                if (gbps_ < 1e-6 || gbps_ > 1e6)
                  throw InputError("the rate must be between 0.000001 and 1000000");
              });
}

std::optional<double> RateFlags::bits_per_second() const {
  constexpr std::uint32_t kUsualLanes = 4;
  if (gbps_ && (rate_ || lanes_))
    throw InputError(fmt::format("give --gbps or {}, not both", rate_ ? "--rate" : "--width"));
  if (gbps_) return *gbps_ * 1e9;
  if (!rate_ && !lanes_) return std::nullopt;
  const analysis::NamedRate rate = rate_.value_or(analysis::named_rates().front());
  if (!rate.is_of_one_lane && lanes_)
    throw InputError(
        fmt::format("{} is the rate of the whole link, so it has no --width", rate.name));
  return rate.gbps * 1e9 * (rate.is_of_one_lane ? lanes_.value_or(kUsualLanes) : 1);
}

std::optional<double> RateFlags::line_bits_per_bit() const {
  return rate_ ? std::optional(rate_->line_bits_per_bit) : std::nullopt;
}

}  // namespace ibscope::cli
