#pragma once

#include <vector>

#include "design.hpp"
#include "room.hpp"

namespace ibscope::placer {

// A placement that keeps the part's rules.
class Layout {
 public:
  // Puts each group at the nearest place that has room for it, the largest first.
  Layout(const Design& design, const Room& room, const Places& rough);

  const Places& places() const { return places_; }
  // Which LUT of its tile a group starts at.
  int position(int group) const { return positions_[group]; }

  bool has_logic(int x, int y) const {
    return x >= 0 && x < design_.width && y >= 0 && y < design_.height && at(x, y).exists;
  }
  const std::vector<int>& groups_in(int x, int y) const { return at(x, y).groups; }
  float claimed(int x, int y) const { return at(x, y).claimed; }

  struct Move {
    int group;
    int x;
    int y;
  };
  // Makes all the moves, or none.
  bool try_moves(const std::vector<Move>& moves);

 private:
  struct Site {
    bool exists = false;
    float claimed = 0;
    Tile used;
    std::vector<int> groups;
  };

  const Site& at(int x, int y) const { return sites_[y * design_.width + x]; }
  Site& at(int x, int y) { return sites_[y * design_.width + x]; }
  bool try_put(const Move& move);
  void put(const Move& move, int position);
  void lift(int group);
  void put_near(int group, Point wanted);

  const Design& design_;
  const Room& room_;
  Places places_;
  std::vector<int> positions_;
  std::vector<Site> sites_;
  std::vector<std::pair<Move, int>> undoing_;
};

}  // namespace ibscope::placer
