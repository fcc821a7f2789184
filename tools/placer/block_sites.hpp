#pragma once

#include <utility>
#include <vector>

#include "design.hpp"

namespace ibscope::placer {

// Gives each block RAM and multiplier a site of its own.
class BlockSites {
 public:
  explicit BlockSites(const Design& design);

  // Exchanges sites for as long as that brings them nearer to `places`.
  void choose(const Places& places);
  // Groups and their sites.
  std::vector<std::pair<int, Point>> chosen() const;

 private:
  static constexpr int kFree = -1;
  struct Site {
    Kind kind;
    Point at;
    int group = kFree;
  };
  std::vector<Site> sites_;
};

}  // namespace ibscope::placer
