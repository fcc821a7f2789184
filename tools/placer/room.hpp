#pragma once

#include <vector>

#include "design.hpp"
#include "field.hpp"
#include "wiring.hpp"

namespace ibscope::placer {

// How much of a tile each group claims. Where LUTs, flip-flops or wires run short, groups claim
// more. All that the part has to spare goes to the places with the most wire.
class Room {
 public:
  explicit Room(const Design& design);

  float of(int group) const { return claims_[group]; }
  // The claims on each tile.
  Field density(const Places& places) const;
  void adapt(const std::vector<Wire>& wires, const Places& places);

 private:
  template <typename Amount>
  Field spread_out(const Places& places, Amount amount) const;
  void share_out(const std::vector<float>& least, const std::vector<float>& wired);

  const Design& design_;
  std::vector<float> claims_;
};

}  // namespace ibscope::placer
