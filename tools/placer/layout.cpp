#include "layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace ibscope::placer {

Layout::Layout(const Design& design, const Room& room, const Places& rough)
    : design_(design),
      room_(room),
      places_(rough),
      positions_(rough.size()),
      sites_(design.width * design.height) {
  for (const Point site : design.sites_of(Kind::kLogic)) {
    at(static_cast<int>(site.x), static_cast<int>(site.y)).exists = true;
  }
  std::vector<int> order(rough.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](int i) { return design.groups[i].luts + design.groups[i].flops; });
  for (const int group : order) {
    if (design.groups[group].kind == Kind::kLogic) put_near(group, rough[group]);
  }
}

void Layout::put_near(int group, Point wanted) {
  const auto x = static_cast<int>(std::lround(wanted.x)),
             y = static_cast<int>(std::lround(wanted.y));
  for (int away = 0; away < design_.width + design_.height; ++away) {
    for (int step = 0; step <= 2 * away; ++step) {
      const int across = (step + group) % (2 * away + 1) - away;  // No side is always first
      const int down = (away - std::abs(across)) * (wanted.y < static_cast<float>(y) ? -1 : 1);
      if (try_put({group, x + across, y + down}) || try_put({group, x + across, y - down})) return;
    }
  }
  throw std::runtime_error("the design does not fit");
}

bool Layout::try_put(const Move& move) {
  const Group& group = design_.groups[move.group];
  std::optional<int> position;
  for (int column = 0; column < std::ssize(group.tiles); ++column) {
    if (!has_logic(move.x + column, move.y)) return false;
    position = at(move.x + column, move.y).used.room_for(group.tiles[column], group.step);
    if (!position) return false;
  }
  put(move, position.value_or(0));
  return true;
}

void Layout::put(const Move& move, int position) {
  const auto& tiles = design_.groups[move.group].tiles;
  for (int column = 0; column < std::ssize(tiles); ++column) {
    Site& site = at(move.x + column, move.y);
    site.used.add(tiles[column], position);
    site.claimed += room_.of(move.group) / static_cast<float>(tiles.size());
    site.groups.push_back(move.group);
  }
  places_[move.group] = {static_cast<float>(move.x), static_cast<float>(move.y)};
  positions_[move.group] = position;
}

void Layout::lift(int group) {
  const auto& tiles = design_.groups[group].tiles;
  for (int column = 0; column < std::ssize(tiles); ++column) {
    Site& site =
        at(static_cast<int>(places_[group].x) + column, static_cast<int>(places_[group].y));
    site.used.remove(tiles[column], positions_[group]);
    site.claimed -= room_.of(group) / static_cast<float>(tiles.size());
    std::erase(site.groups, group);
  }
}

bool Layout::try_moves(const std::vector<Move>& moves) {
  undoing_.clear();
  for (const Move& move : moves) {
    const Point was = places_[move.group];
    undoing_.emplace_back(Move{move.group, static_cast<int>(was.x), static_cast<int>(was.y)},
                          positions_[move.group]);
    lift(move.group);
  }
  std::size_t made = 0;
  while (made < moves.size() && try_put(moves[made])) ++made;
  if (made == moves.size()) return true;
  while (made > 0) lift(moves[--made].group);
  for (const auto& [move, position] : undoing_) put(move, position);
  return false;
}

}  // namespace ibscope::placer
