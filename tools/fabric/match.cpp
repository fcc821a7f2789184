// GUIDs or names, and the anchor, give some pairs. From those the match spreads along the links,
// where the node that most neighbours agree on goes first. Then pairs are exchanged while that
// helps. Last, a switch of another size is taken for the planned one in whose place it is.

#include "fabric/match.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <utility>

#include "fabric/counterparts.hpp"
#include "fabric/lines.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::fabric {
namespace {

constexpr std::uint32_t kNone = Match::kNone;
using Pair = std::pair<std::uint32_t, std::uint32_t>;  // Planned, found

std::optional<End> remote_at(const Fabric& fabric, std::uint32_t node, std::uint32_t port) {
  return node != kNone && port <= fabric.nodes[node].last_port() ? fabric.at({node, port}).remote
                                                                 : std::nullopt;
}

class Matcher {
 public:
  Matcher(const Plan& plan, const Fabric& fabric)
      : plan_(plan), wanted_(plan.fabric), fabric_(fabric) {}

  Match run(const std::string& anchor) {
    std::vector<Pair> seeds = plan_.was_discovered ? pairs_by_guid() : std::vector<Pair>();
    if (seeds.empty()) seeds = pairs_by_name();
    if (!anchor.empty()) seeds.push_back(agreeing(anchored(anchor), seeds));
    Match pairs = best_from(seeds);
    spread(pairs, &Matcher::is_same_type);
    return pairs;
  }

 private:
  [[nodiscard]] Match best_from(const std::vector<Pair>& seeds) const {
    if (!seeds.empty()) return grow(seeds, true);
    std::optional<Match> best;
    std::int64_t best_score = -1;
    for (const Pair& start : likely_starts()) {
      Match tried = grow({start}, false);
      std::int64_t score = 0;
      for (std::uint32_t node = 0; node < wanted_.nodes.size(); ++node)
        score += agreement(tried, node);
      if (best && score == best_score) best->is_ambiguous = true;
      if (score > best_score) best = std::move(tried);
      best_score = std::max(score, best_score);
    }
    return best.value_or(empty());
  }

  [[nodiscard]] Match empty() const { return {wanted_.nodes.size(), fabric_.nodes.size()}; }

  [[nodiscard]] bool fits(Pair pair) const {
    return can_stand_for(wanted_.nodes[pair.first], fabric_.nodes[pair.second]);
  }
  [[nodiscard]] bool is_same_type(Pair pair) const {
    return wanted_.nodes[pair.first].is_switch == fabric_.nodes[pair.second].is_switch;
  }

  [[nodiscard]] std::vector<Pair> pairs_by_guid() const {
    const Counterparts same(wanted_, fabric_);
    std::vector<Pair> pairs;
    for (std::uint32_t node = 0; node < wanted_.nodes.size(); ++node) {
      const auto found = same.of_node(node);
      if (found && is_same_type({node, *found})) pairs.emplace_back(node, *found);
    }
    return pairs;
  }

  // A node is called as IBDM would, or its first word is the name of a system of one node.
  [[nodiscard]] std::vector<Pair> pairs_by_name() const {
    std::unordered_map<std::string_view, std::uint32_t> names;
    for (std::uint32_t node = 0; node < wanted_.nodes.size(); ++node) {
      if (const auto& name = wanted_.nodes[node].description) names[*name] = node;
      if (plan_.system_of(node).assembly->chips.size() == 1)
        names[plan_.system_of(node).name] = node;
    }
    std::vector<std::uint32_t> claims(wanted_.nodes.size());
    std::vector<Pair> pairs;
    for (std::uint32_t node = 0; node < fabric_.nodes.size(); ++node) {
      const std::string name = fabric_.nodes[node].name();
      const auto named = names.find(std::string_view(name).substr(0, name.find(' ')));
      if (named == names.end() || !is_same_type({named->second, node})) continue;
      ++claims[named->second];
      pairs.emplace_back(named->second, node);
    }
    std::erase_if(pairs, [&claims](Pair pair) { return claims[pair.first] != 1; });
    return pairs;
  }

  [[nodiscard]] Pair anchored(const std::string& anchor) const {
    const auto parts = split(anchor, '=');
    const End port = plan_.port_named(parts.at(0));
    const auto next = wanted_.at(port).remote;
    Pair pair{port.node, kNone};
    if (parts.size() > 1) {
      const std::uint64_t guid = parse_number(parts[1]);
      for (std::uint32_t node = 0; node < fabric_.nodes.size(); ++node) {
        const Node& found = fabric_.nodes[node];
        if (found.guid == guid || std::ranges::count(found.ports, guid, &Port::guid) != 0)
          pair.second = node;
      }
      if (pair.second == kNone)
        throw InputError(fmt::format("no node or port has the GUID {:#018x}", guid));
    } else if (fabric_.origin) {
      pair.second = fabric_.origin->node;
    } else if (fabric_.first_hop && next) {
      pair = {next->node, fabric_.first_hop->node};
    } else {
      throw InputError(
          "the source does not show where it was discovered from; give SYSTEM/PORT=GUID");
    }
    if (fits(pair)) return pair;
    throw InputError(fmt::format("{} cannot be {}: it is another kind of node",
                                 printable(fabric_.nodes[pair.second].name()),
                                 printable(wanted_.nodes[pair.first].name())));
  }

  // An anchor against the names would make findings of all that is right.
  [[nodiscard]] Pair agreeing(Pair anchor, const std::vector<Pair>& named) const {
    for (const auto& [planned, found] : named) {
      if ((planned == anchor.first) == (found == anchor.second)) continue;
      throw InputError(fmt::format("it takes the node {} for the planned {}, against their names",
                                   in_quotes(fabric_.nodes[anchor.second].name()),
                                   printable(wanted_.nodes[anchor.first].name())));
    }
    return anchor;
  }

  // Two for each link that is as planned, and one if only one of its port numbers is.
  [[nodiscard]] std::int64_t agreement(const Match& pairs, std::uint32_t planned) const {
    std::int64_t points = 0;
    for (std::uint32_t port = 1; planned != kNone && port <= wanted_.nodes[planned].last_port();
         ++port) {
      const auto wanted = remote_at(wanted_, planned, port);
      if (!wanted || pairs.found(planned) == kNone || pairs.found(wanted->node) == kNone) continue;
      const auto out = remote_at(fabric_, pairs.found(planned), port);
      const auto back = remote_at(fabric_, pairs.found(wanted->node), wanted->port);
      points += (out && out->node == pairs.found(wanted->node)) +
                (back && back->node == pairs.found(planned));
    }
    return points;
  }

  void spread(Match& pairs, bool (Matcher::*will_do)(Pair) const) const {
    struct Candidate {
      std::int64_t votes;
      std::int64_t lateness;  // Below zero
      Pair pair;
      bool operator<(const Candidate& other) const {
        return std::tie(votes, lateness) < std::tie(other.votes, other.lateness);
      }
    };
    std::vector<std::uint32_t> from;
    for (std::uint32_t node = 0; node < wanted_.nodes.size(); ++node) {
      if (pairs.found(node) != kNone) from.push_back(node);
    }
    std::unordered_map<std::uint64_t, std::int64_t> votes;
    std::priority_queue<Candidate> candidates;
    const auto is_free = [&pairs](Pair pair) {
      return pairs.found(pair.first) == kNone && pairs.planned(pair.second) == kNone;
    };
    for (std::int64_t lateness = 0; !from.empty() || !candidates.empty();) {
      for (const std::uint32_t node : std::exchange(from, {})) {
        for (std::uint32_t port = 1; port <= wanted_.nodes[node].last_port(); ++port) {
          const auto wanted = remote_at(wanted_, node, port);
          const auto found = remote_at(fabric_, pairs.found(node), port);
          if (!wanted || !found) continue;
          const Pair pair{wanted->node, found->node};
          if (!is_free(pair) || !(this->*will_do)(pair)) continue;
          const std::int64_t weight = wanted->port == found->port ? 2 : 1;
          candidates.push(
              {votes[std::uint64_t{pair.first} << 32 | pair.second] += weight, --lateness, pair});
        }
      }
      if (candidates.empty()) return;
      if (const Pair best = candidates.top().pair; is_free(best)) {
        pairs.pair(best.first, best.second);
        from.push_back(best.first);
      }
      candidates.pop();
    }
  }

  // Gives the planned node another partner if that, with the exchange, agrees better.
  bool improve(Match& pairs, std::uint32_t node, const std::vector<bool>& is_fixed) const {
    for (std::uint32_t port = 1; port <= wanted_.nodes[node].last_port(); ++port) {
      const auto wanted = remote_at(wanted_, node, port);
      const auto other =
          wanted ? remote_at(fabric_, pairs.found(wanted->node), wanted->port) : std::nullopt;
      const std::uint32_t own = pairs.found(node);
      if (!other || other->node == own || !fits({node, other->node})) continue;
      const std::uint32_t rival = pairs.planned(other->node);
      if (rival != kNone && is_fixed[rival]) continue;
      const std::int64_t before = agreement(pairs, node) + agreement(pairs, rival);
      pairs.pair(node, other->node);
      if (rival != kNone && own != kNone && fits({rival, own})) pairs.pair(rival, own);
      if (agreement(pairs, node) + agreement(pairs, rival) > before) return true;
      pairs.pair(node, own);
      pairs.pair(rival, other->node);
    }
    return false;
  }

  [[nodiscard]] Match grow(const std::vector<Pair>& seeds, bool are_certain) const {
    constexpr int kMostRounds = 12;
    Match pairs = empty();
    std::vector<bool> is_fixed(wanted_.nodes.size());
    for (const auto& [planned, found] : seeds) pairs.pair(planned, found);
    for (const auto& [planned, found] : seeds)
      is_fixed[planned] = are_certain && pairs.found(planned) == found;
    for (int round = 0, changes = 1; changes != 0; ++round) {
      spread(pairs, &Matcher::fits);
      changes = 0;
      for (std::uint32_t node = 0; node < is_fixed.size() && round < kMostRounds; ++node)
        changes += !is_fixed[node] && improve(pairs, node, is_fixed);
    }
    return pairs;
  }

  // How many of the links near a pair are as planned, less those that are not.
  [[nodiscard]] std::int64_t try_start(Pair start, Match& pairs, std::int64_t to_beat) const {
    constexpr std::int64_t kLinksToFollow = 2000;
    std::vector<std::uint32_t> queue{start.second};
    pairs.pair(start.first, start.second);
    std::int64_t score = 0;
    std::int64_t left = kLinksToFollow;
    for (std::size_t i = 0; i < queue.size() && left > 0 && score + left >= to_beat; ++i) {
      for (std::uint32_t port = 1; port <= fabric_.nodes[queue[i]].last_port() && left > 0;
           ++port) {
        const auto found = remote_at(fabric_, queue[i], port);
        const auto wanted = remote_at(wanted_, pairs.planned(queue[i]), port);
        if (!found) continue;
        const bool is_alike =
            wanted && wanted->port == found->port && fits({wanted->node, found->node});
        if (is_alike && pairs.found(wanted->node) == kNone && pairs.planned(found->node) == kNone) {
          pairs.pair(wanted->node, found->node);
          queue.push_back(found->node);
        }
        score += is_alike && pairs.found(wanted->node) == found->node ? 1 : -1;
        --left;
      }
    }
    for (const std::uint32_t node : queue) pairs.pair(kNone, node);
    return score;
  }

  // The few planned nodes that look most like the fabric's best connected one.
  [[nodiscard]] std::vector<Pair> likely_starts() const {
    constexpr std::size_t kMostStarts = 3;
    if (fabric_.nodes.empty()) return {};
    const auto links = [](const Node& node) {
      return std::ranges::count_if(node.ports,
                                   [](const Port& port) { return port.remote.has_value(); });
    };
    const auto found = static_cast<std::uint32_t>(
        std::ranges::max_element(fabric_.nodes, {}, links) - fabric_.nodes.begin());
    if (links(fabric_.nodes[found]) == 0 && !shows_all_links(fabric_, found)) return {};
    std::multimap<std::int64_t, Pair, std::greater<>> best;
    Match scratch = empty();
    for (Pair pair{0, found}; pair.first < wanted_.nodes.size(); ++pair.first) {
      if (!fits(pair)) continue;
      best.emplace(
          try_start(pair, scratch, best.size() < kMostStarts ? INT64_MIN : best.rbegin()->first),
          pair);
      if (best.size() > kMostStarts) best.erase(std::prev(best.end()));
    }
    std::vector<Pair> starts(best.size());
    std::ranges::transform(best, starts.begin(), [](const auto& entry) { return entry.second; });
    return starts;
  }

  const Plan& plan_;
  const Fabric& wanted_;
  const Fabric& fabric_;
};

}  // namespace

void Match::pair(std::uint32_t planned, std::uint32_t found) {
  if (planned != kNone && found_[planned] != kNone) planned_[found_[planned]] = kNone;
  if (found != kNone && planned_[found] != kNone) found_[planned_[found]] = kNone;
  if (planned != kNone) found_[planned] = found;
  if (found != kNone) planned_[found] = planned;
}

bool can_stand_for(const Node& planned, const Node& found) {
  constexpr int kSparePorts = 2;
  const auto surplus = std::ssize(found.ports) - std::ssize(planned.ports);
  return planned.is_switch == found.is_switch &&
         (!planned.is_switch || std::abs(surplus) <= kSparePorts ||
          (surplus < 0 ? found : planned).may_have_more_ports);
}

bool shows_all_links(const Fabric& fabric, std::uint32_t node) {
  for (End end{node, 1}; end.port <= fabric.nodes[node].last_port(); ++end.port) {
    if (!fabric.at(end).remote && !fabric.is_down(end)) return false;
  }
  return true;
}

Match match(const Plan& plan, const Fabric& fabric, const std::string& anchor) {
  return Matcher(plan, fabric).run(anchor);
}

}  // namespace ibscope::fabric
