#include "annealer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "wiring.hpp"

namespace ibscope::placer {
namespace {

// Costs are in tiles of wire.
constexpr float kCrowdingCost = 15;
constexpr float kUncrowded = 0.8F;

class Annealer {
 public:
  Annealer(const Design& design, const Room& room, Layout& layout, std::mt19937& random)
      : design_(design),
        room_(room),
        layout_(layout),
        random_(random()),
        places_(layout.places()),
        ties_(design.groups.size()) {
    for (int group = 0; group < std::ssize(design.groups); ++group) {
      if (design.groups[group].kind != Kind::kLogic) blocks_.push_back(group);
    }
  }

  // Between two calls, nets keep the shape of their trees, and sinks their prices.
  void tie(const std::vector<Wire>& wires, const Timing& timing, const Tolls& tolls) {
    for (auto& ties : ties_) ties.clear();
    const auto add = [&](Pin a, Pin b, Point length_price, float ns_price) {
      if (a.group == b.group) return;
      const auto columns = static_cast<float>(b.column - a.column);
      ties_[a.group].push_back({b.group, columns, length_price, ns_price});
      ties_[b.group].push_back({a.group, -columns, length_price, ns_price});
    };
    for (const auto& [a, b] : wires) {
      const Point toll = tolls.per_tile(a.at(places_), b.at(places_));
      add(a, b, {1 + toll.x, 1 + toll.y}, 0);
    }
    for (std::size_t i = 0; i < design_.sinks.size(); ++i) {
      const Sink& sink = design_.sinks[i];
      if (timing.prices()[i] > 0.3F)
        add(design_.nets[sink.net].driver, sink.pin, {}, timing.prices()[i]);
    }
  }

  void try_moving(int group, float temperature) {
    const std::optional<float> extra =
        design_.groups[group].kind == Kind::kLogic ? plan_for_logic(group) : plan_for_block(group);
    if (!extra) return;
    float cost = *extra;
    for (const auto& move : moves_) cost += shift(move);
    if (accepts(cost / temperature) && layout_.try_moves(moves_)) return;
    for (const auto& move : moves_) places_[move.group] = layout_.places()[move.group];
  }

 private:
  struct Tie {
    int other;
    float columns;       // What the pins' own columns add to the way there
    Point length_price;  // For each axis
    float ns_price;
  };

  int below(int limit) { return static_cast<int>(random_() * limit >> 31); }

  bool accepts(float cost) {
    constexpr int kChances = 1 << 20;
    return cost <= 0 ||
           (cost < 12 && static_cast<float>(below(kChances)) < kChances * std::exp(-cost));
  }

  // A plan fills moves_, and returns what they cost besides wires.
  std::optional<float> plan_for_block(int group) {
    const auto& sites = design_.sites_of(design_.groups[group].kind);
    const Point to = sites[below(static_cast<int>(sites.size()))];
    const auto move = [](int moved, Point at) {
      return Layout::Move{moved, static_cast<int>(at.x), static_cast<int>(at.y)};
    };
    moves_.assign(1, move(group, to));
    for (const int other : blocks_) {
      if (other != group && distance(places_[other], to) == 0) {
        moves_.push_back(move(other, places_[group]));
      }
    }
    return 0;
  }

  std::optional<float> plan_for_logic(int group) {
    const int reach = below(8) == 0 ? 5 : below(2) + 1;
    const int across = below(2 * reach + 1) - reach, down = below(2 * reach + 1) - reach;
    const auto x = static_cast<int>(places_[group].x), y = static_cast<int>(places_[group].y);
    if ((across == 0 && down == 0) || !layout_.has_logic(x + across, y + down)) return {};

    moves_.assign(1, {group, x + across, y + down});
    if (design_.groups[group].step == kTileLuts) {
      return displace_others(group, across, down) ? std::optional(0.0F) : std::nullopt;
    }
    const auto& there = layout_.groups_in(x + across, y + down);
    const auto other = static_cast<std::size_t>(below(static_cast<int>(there.size()) + 3));
    float claim = room_.of(group);
    if (other < there.size() && design_.groups[there[other]].step < kTileLuts) {
      moves_.push_back({there[other], x, y});
      claim -= room_.of(there[other]);
    }
    return crowding(x, y, -claim) + crowding(x + across, y + down, claim);
  }

  // What lies in the way of a carry chain or a LUT RAM takes the tiles that it leaves.
  bool displace_others(int group, int across, int down) {
    const auto x = static_cast<int>(places_[group].x), y = static_cast<int>(places_[group].y);
    const auto columns = static_cast<int>(design_.groups[group].tiles.size());
    const bool overlaps = down == 0 && std::abs(across) < columns;
    const int back = overlaps ? (across > 0 ? columns : -columns) : across;
    for (int to = x + across; to < x + across + columns; ++to) {
      if (!layout_.has_logic(to, y + down)) return false;
      if (overlaps && to >= x && to < x + columns) continue;
      for (const int other : layout_.groups_in(to, y + down)) {
        const auto listed = [&](const Layout::Move& move) { return move.group == other; };
        if (design_.groups[other].luts > 0 && std::ranges::none_of(moves_, listed)) {
          moves_.push_back({other, static_cast<int>(places_[other].x) - back, y});
        }
      }
    }
    return true;
  }

  float crowding(int x, int y, float more) const {
    const auto cost = [&](float claimed) {
      const float over = std::max(0.0F, claimed - kUncrowded);
      return kCrowdingCost * over * over;
    };
    return cost(layout_.claimed(x, y) + more) - cost(layout_.claimed(x, y));
  }

  // Returns what the move costs.
  float shift(const Layout::Move& move) {
    const Point from = places_[move.group];
    const Point to{static_cast<float>(move.x), static_cast<float>(move.y)};
    float cost = 0;
    for (const Tie& tie : ties_[move.group]) {
      const auto cost_from = [&](Point at) {
        const float across = std::abs(at.x - tie.columns - places_[tie.other].x);
        const float down = std::abs(at.y - places_[tie.other].y);
        return tie.length_price.x * wire_taken(across) + tie.length_price.y * wire_taken(down) +
               tie.ns_price * wire_ns(across + down);
      };
      cost += cost_from(to) - cost_from(from);
    }
    places_[move.group] = to;
    return cost;
  }

  const Design& design_;
  const Room& room_;
  Layout& layout_;
  std::minstd_rand random_;
  Places places_;  // With the moves that are being tried
  std::vector<std::vector<Tie>> ties_;
  std::vector<int> blocks_;
  std::vector<Layout::Move> moves_;
};

}  // namespace

void anneal(const Design& design, const Room& room, Timing& timing, Tolls& tolls, Layout& layout,
            std::mt19937& random) {
  constexpr int kRounds = 100, kPasses = 8;
  constexpr float kHottest = 2, kColdest = 0.3F;
  Annealer annealer(design, room, layout, random);
  for (int round = 0; round < kRounds; ++round) {
    const float done = static_cast<float>(round) / static_cast<float>(kRounds);
    const float temperature = kHottest * std::pow(kColdest / kHottest, done);
    timing.update(layout.places());
    const std::vector<Wire> wires = shortest_wires(design, layout.places());
    tolls.update(wires, layout.places());
    annealer.tie(wires, timing, tolls);
    for (int pass = 0; pass < kPasses; ++pass) {
      for (int group = 0; group < std::ssize(design.groups); ++group) {
        annealer.try_moving(group, temperature);
      }
    }
  }
}

}  // namespace ibscope::placer
