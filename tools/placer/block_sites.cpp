#include "block_sites.hpp"

#include <algorithm>
#include <stdexcept>

namespace ibscope::placer {

BlockSites::BlockSites(const Design& design) {
  for (const Kind kind : {Kind::kRam, Kind::kMultiplier}) {
    for (const Point at : design.sites_of(kind)) sites_.push_back({kind, at});
  }
  for (int group = 0; group < std::ssize(design.groups); ++group) {
    const Kind kind = design.groups[group].kind;
    if (kind == Kind::kLogic) continue;
    const auto site = std::ranges::find_if(
        sites_, [&](const Site& one) { return one.kind == kind && one.group == kFree; });
    if (site == sites_.end()) throw std::runtime_error("too many block RAMs or multipliers");
    site->group = group;
  }
}

void BlockSites::choose(const Places& places) {
  const auto cost = [&](int group, Point at) {
    if (group == kFree) return 0.0F;
    const float x = places[group].x - at.x, y = places[group].y - at.y;
    return x * x + y * y;
  };
  for (bool better = true; std::exchange(better, false);) {
    for (auto a = sites_.begin(); a != sites_.end(); ++a) {
      for (auto b = a + 1; b != sites_.end() && b->kind == a->kind; ++b) {
        if (cost(a->group, b->at) + cost(b->group, a->at) + 0.01F <
            cost(a->group, a->at) + cost(b->group, b->at)) {
          std::swap(a->group, b->group);
          better = true;
        }
      }
    }
  }
}

std::vector<std::pair<int, Point>> BlockSites::chosen() const {
  std::vector<std::pair<int, Point>> result;
  for (const Site& site : sites_) {
    if (site.group != kFree) result.emplace_back(site.group, site.at);
  }
  return result;
}

}  // namespace ibscope::placer
