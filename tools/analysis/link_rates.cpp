#include "analysis/link_rates.hpp"

#include <fmt/format.h>

#include <iterator>

#include "analysis/front_end.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::analysis {
namespace {

// A summary has the link's state only in words.
double gbps_of_link_described(const std::string& text) {
  for (const protocol::FrontEnd* one : protocol::front_ends()) {
    for (std::size_t rate = 1; rate < hw::kRateNames.size(); ++rate) {
      for (const bool wide : {false, true}) {
        const hw::LinkState link{.up = true, .wide = wide, .rate = static_cast<hw::Rate>(rate)};
        if (one->gbps(link) > 0 && text.starts_with(lower_case(one->describe_link(link))))
          return one->gbps(link);
      }
    }
  }
  return 0;
}

}  // namespace

std::vector<NamedRate> named_rates() {
  std::vector<NamedRate> all;
  for (const FrontEnd* one : front_ends())
    std::ranges::move(one->named_rates(), std::back_inserter(all));
  return all;
}

NamedRate rate_named(std::string_view name) {
  std::vector<std::string> names;
  for (NamedRate& rate : named_rates()) {
    if (rate.name == lower_case(trim(name))) return rate;
    names.push_back(std::move(rate.name));
  }
  throw InputError(fmt::format("{} is not one of {}", in_quotes(name), fmt::join(names, ", ")));
}

void LinkRates::take_settings(const Json& settings) {
  constexpr double kLeastGbps = 1e-6;
  constexpr double kMostGbps = 1e6;
  const auto gbps = settings.find("gbps");
  if (!given_ && gbps != settings.end() && gbps->is_number() && *gbps >= kLeastGbps &&
      *gbps <= kMostGbps)
    given_ = gbps->get<double>() * 1e9;
}

void LinkRates::take_link_state(const Record& record) {
  const double gbps = protocol::front_end(record.protocol).gbps(record.link_state);
  if (gbps > 0) seen_[record.dir] = gbps * 1e9;
}

void LinkRates::take_summary(const Json& summary) {
  const auto seen = summary.find("seen");
  if (seen == summary.end() || !seen->is_array()) return;
  for (std::size_t dir = 0; dir < std::min(seen->size(), seen_.size()); ++dir) {
    if (seen_[dir] == 0)
      seen_[dir] = 1e9 * gbps_of_link_described(lower_case(text_in((*seen)[dir], "link")));
  }
}

}  // namespace ibscope::analysis
