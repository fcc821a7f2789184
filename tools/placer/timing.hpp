#pragma once

#include <algorithm>
#include <vector>

#include "design.hpp"

namespace ibscope::placer {

// The delay of a wire over so many tiles, fitted to what nextpnr's router makes.
inline float wire_ns(float tiles) { return 0.4F + 0.052F * tiles + 0.08F * std::min(tiles, 1.5F); }

// Puts a price on the delay of each connection. Ends of paths that come too late grow dearer with
// each update, and pass their price back along the latest ways into them.
class Timing {
 public:
  Timing(const Design& design, float period_ns);

  float longest_ns(const Places& places);
  void update(const Places& places);

  struct Path {
    float ns = 0;
    std::vector<int> nets;  // From a register or a RAM to the next
  };
  // After longest_ns(): the latest path into each of the latest ends, the worst first.
  [[nodiscard]] std::vector<Path> latest_paths(std::size_t count) const;

  // For each sink: how many tiles of other wire a nanosecond is worth.
  const std::vector<float>& prices() const { return sink_prices_; }

 private:
  float price_end(int sink, float late_ns);

  const Design& design_;
  float goal_ns_;
  std::vector<int> order_;     // Of the nets, each after those that it depends on
  std::vector<float> net_ns_;  // When each signal arrives
  std::vector<float> sink_ns_;
  std::vector<float> end_prices_;
  std::vector<float> sink_prices_;
};

}  // namespace ibscope::placer
