#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/json.hpp"
#include "ibscope/error.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {

// Values over time, in bins of one width. A Bin has `+=`.
template <typename Bin>
class Series {
 public:
  // Without an interval it takes the least power of ten that needs no more than 1000 bins.
  explicit Series(std::optional<std::uint64_t> interval_ns)
      : is_fixed_(interval_ns), interval_ns_(interval_ns.value_or(10)) {}

  Bin& at(std::int64_t time_ns, std::int64_t start_ns) {
    start_ns_ = start_ns;
    const std::uint64_t offset =
        time_ns < start_ns ? 0 : static_cast<std::uint64_t>(time_ns) - start_ns;
    if (is_fixed_ && offset / interval_ns_ >= kMostFixedBins) {
      throw InputError(
          fmt::format("--interval: {} gives more than {} points; take a longer one or a range",
                      format_time(interval_ns_), kMostFixedBins));
    }
    while (!is_fixed_ && offset / interval_ns_ >= kMostBins) widen();
    if (offset / interval_ns_ >= bins_.size()) bins_.resize(offset / interval_ns_ + 1);
    return bins_[offset / interval_ns_];
  }

  // `members` gives those of a point from its bin and the interval.
  template <typename Members>
  Json json(Members members) const {
    Json points = Json::array();
    for (const Bin& bin : bins_) {
      Json point{{"time_ns", static_cast<std::int64_t>(start_ns_ + points.size() * interval_ns_)}};
      point.update(members(bin, interval_ns_));
      points.push_back(std::move(point));
    }
    return {{"interval_ns", interval_ns_}, {"points", std::move(points)}};
  }

 private:
  static constexpr std::uint64_t kMostBins = 1000;
  static constexpr std::uint64_t kMostFixedBins = 50'000;

  void widen() {
    std::vector<Bin> wider((bins_.size() + 9) / 10);
    for (std::size_t i = 0; i < bins_.size(); ++i) wider[i / 10] += bins_[i];
    bins_ = std::move(wider);
    interval_ns_ *= 10;
  }

  bool is_fixed_;
  std::uint64_t interval_ns_;
  std::int64_t start_ns_ = 0;
  std::vector<Bin> bins_;
};

}  // namespace ibscope::analysis
