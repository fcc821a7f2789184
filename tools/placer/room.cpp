#include "room.hpp"

#include <algorithm>
#include <cmath>

namespace ibscope::placer {
namespace {

constexpr float kUsableLuts = 7.6F;
constexpr float kUsableFlops = 6.8F;  // Fewer, since those of a tile share enables and a reset
constexpr float kFilled = 0.98F;
// Wires that only pass by would go on asking for room, to no avail.
constexpr float kMostGrowth = 2.5F;
constexpr float kUsualWires = 60;  // In a tile
constexpr float kPace = 0.3F;

// A flip-flop can often sit beside another group's LUT.
float least_claim(const Group& group) {
  if (group.kind != Kind::kLogic) return 0;
  return std::max(static_cast<float>(group.luts) / kUsableLuts,
                  0.2F * static_cast<float>(group.flops) / kUsableFlops);
}

}  // namespace

Room::Room(const Design& design) : design_(design), claims_(design.groups.size()) {
  std::vector<float> least, wired;
  for (const Group& group : design.groups) {
    least.push_back(least_claim(group));
    wired.push_back(group.kind == Kind::kLogic ? static_cast<float>(group.sinks + 1) : 0);
  }
  share_out(least, wired);
}

template <typename Amount>
Field Room::spread_out(const Places& places, Amount amount) const {
  Field field(design_);
  for (int i = 0; i < std::ssize(places); ++i) {
    const auto columns = static_cast<int>(design_.groups[i].tiles.size());
    for (int column = 0; column < columns; ++column) {
      field.add(Pin{i, column}.at(places),
                static_cast<float>(amount(i)) / static_cast<float>(columns));
    }
  }
  return field;
}

Field Room::density(const Places& places) const {
  return spread_out(places, [&](int i) { return claims_[i]; });
}

void Room::adapt(const std::vector<Wire>& wires, const Places& places) {
  const Field claimed = density(places).blurred();
  const Field flops = spread_out(places, [&](int i) { return design_.groups[i].flops; }).blurred();
  const Field demand = wire_demand(design_, wires, places);

  std::vector<float> least(claims_.size()), wired(claims_.size());
  for (int i = 0; i < std::ssize(places); ++i) {
    const Group& group = design_.groups[i];
    if (group.kind != Kind::kLogic) continue;
    const Point at = Pin{i, static_cast<int>(group.tiles.size() / 2)}.at(places);
    const float tiles = claimed.value(at);
    const float by_flops = claims_[i] * std::pow(flops.value(at) / tiles / kUsableFlops, kPace);
    least[i] = std::max(least_claim(group), group.flops ? by_flops : 0);
    const float most =
        kMostGrowth * static_cast<float>(std::max(group.luts, group.flops)) / kUsableLuts;
    wired[i] = std::min(
        most, claims_[i] * std::pow(demand.value(at) / std::max(tiles, 0.9F) / kUsualWires, kPace));
  }
  share_out(least, wired);
}

// Scales `wired` so that the part is full, with no claim below `least`.
void Room::share_out(const std::vector<float>& least, const std::vector<float>& wired) {
  const double tiles = kFilled * static_cast<double>(design_.sites_of(Kind::kLogic).size());
  float low = 0, high = 4;
  for (int round = 0; round < 20; ++round) {
    const float scale = (low + high) / 2;
    double total = 0;
    for (std::size_t i = 0; i < claims_.size(); ++i) {
      total += claims_[i] = std::max(least[i], scale * wired[i]);
    }
    (total > tiles ? high : low) = scale;
  }
}

}  // namespace ibscope::placer
