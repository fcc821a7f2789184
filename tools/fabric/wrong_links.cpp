// Links between nodes that are both planned and there.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fabric/findings.hpp"

namespace ibscope::fabric {
namespace {

// All its ends are those of the plan.
class LinkCheck {
 public:
  LinkCheck(const Plan& plan, const Fabric& fabric, const Match& match)
      : plan_(plan), fabric_(fabric), match_(match) {}

  std::vector<Finding> findings() {
    Links wrong;
    plan_.fabric.for_each_link([&](End one, End other) {
      if (match_.found(one.node) == Match::kNone || match_.found(other.node) == Match::kNone)
        return;
      if (actual(one) == other) return check_rate(one, other);
      wrong.emplace_back(one, other);
    });
    // Each pass takes what a simpler cause explains.
    for (const auto pass : {&LinkCheck::explain_by_swap, &LinkCheck::explain_by_move,
                            &LinkCheck::explain_by_absence}) {
      for (const auto& [one, other] : wrong) {
        if (!explained_.contains(one) && !(this->*pass)(one, other)) (this->*pass)(other, one);
      }
    }
    fabric_.for_each_link([&](End found, End /*remote*/) {
      const End one{match_.planned(found.node), found.port};
      const auto other = one.node != Match::kNone ? actual(one) : std::nullopt;
      if (other && planned(one) != other && !accounted_.contains(one))
        add("extra_cable", {one, *other},
            fmt::format("{} is not in the plan",
                        link_name(std::min(one, *other), std::max(one, *other))));
    });
    add_unknown(unseen_, "the trace does not show whether {} is there");
    add_unknown(unrated_, "the source does not show the rate of {}");
    return std::move(findings_);
  }

 private:
  using Links = std::vector<std::pair<End, End>>;

  [[nodiscard]] std::optional<End> found(End end) const {
    const std::uint32_t node = match_.found(end.node);
    if (node == Match::kNone || end.port > fabric_.nodes[node].last_port()) return std::nullopt;
    return End{node, end.port};
  }
  // Where the port leads in fact, if that is a planned node.
  [[nodiscard]] std::optional<End> actual(End end) const {
    const auto own = found(end);
    const auto remote = own ? fabric_.at(*own).remote : std::nullopt;
    if (!remote || match_.planned(remote->node) == Match::kNone) return std::nullopt;
    return End{match_.planned(remote->node), remote->port};
  }
  [[nodiscard]] std::optional<End> planned(End end) const {
    return end.port <= plan_.fabric.nodes[end.node].last_port() ? plan_.fabric.at(end).remote
                                                                : std::nullopt;
  }

  [[nodiscard]] std::string link_name(End one, End other) const {
    return fmt::format("the {} from {} to {}",
                       plan_.is_cable(one) || plan_.is_cable(other) ? "cable" : "internal link",
                       plan_.name_of(one), plan_.name_of(other));
  }

  void add(std::string_view kind, const std::vector<End>& ends, std::string text) {
    const std::uint32_t node = ends[0].node;
    Finding& finding = findings_.emplace_back(
        Finding{kind, std::move(text), plan_.system_of(node).name, plan_.board_of(node)});
    for (const End end : ends) {
      if (const auto there = found(end)) finding.ports.push_back(*there);
    }
  }

  // One for all, since a trace that is cut short leaves thousands.
  void add_unknown(const Links& links, fmt::format_string<std::string> words) {
    if (links.empty()) return;
    std::vector<End> ends;
    for (const auto& [one, other] : links) ends.insert(ends.end(), {one, other});
    std::string text = fmt::format(words, link_name(ends[0], ends[1]));
    if (links.size() > 1) text += fmt::format("; the same goes for {} more", links.size() - 1);
    add("unknown", ends, std::move(text));
  }

  void check_rate(End one, End other) {
    const Rate wanted = rate_of(plan_.fabric, one);
    const Rate rate = rate_of(fabric_, {match_.found(one.node), one.port});
    const bool is_narrow = rate.lanes() && rate.lanes() < wanted.lanes();
    const bool is_slow =
        rate.speed != nullptr && wanted.speed != nullptr && rate.speed < wanted.speed;
    if (!is_narrow && !is_slow) {
      if (plan_.was_discovered && rate.differs_from(wanted)) {
        return add("rate", {one, other},
                   fmt::format("{} runs at {}, not {}", link_name(one, other), rate.text(),
                               wanted.text()));
      }
      // Any link has the lowest width and speed.
      const bool asks_width = wanted.width != nullptr && wanted.width != kWidths.data();
      const bool asks_speed = wanted.speed != nullptr && wanted.speed != kSpeeds.data();
      if ((asks_width && rate.width_name().empty()) || (asks_speed && rate.speed_name().empty())) {
        unrated_.emplace_back(one, other);
      } else if ((asks_width && !rate.lanes()) || (asks_speed && rate.speed == nullptr)) {
        add("unknown", {one, other},
            fmt::format("{} runs at {}, which ibscope cannot compare with the planned {}",
                        link_name(one, other), rate.text(), wanted.text()));
      }
      return;
    }
    add(is_narrow ? "narrow_link" : "slow_link", {one, other},
        fmt::format("{} is too {}: it runs at {}, not {}", link_name(one, other),
                    is_narrow && is_slow ? "narrow and too slow"
                    : is_narrow          ? "narrow"
                                         : "slow",
                    rate.text(), wanted.text()));
  }

  // The planned links, from this one on, of which each near end has the far end of the next, and
  // the last that of the first. It is empty if they make no such ring.
  [[nodiscard]] Links ring_from(End one, End other) const {
    constexpr std::size_t kMostMixedUp = 12;
    for (Links ring{{one, other}}; ring.size() <= kMostMixedUp;) {
      const auto wrong = actual(ring.back().first);
      if (wrong == other) return ring;
      const auto next = wrong ? planned(*wrong) : std::nullopt;
      if (!wrong || !next) break;
      ring.emplace_back(*next, *wrong);
    }
    return {};
  }

  [[nodiscard]] std::string swap_text(const Links& ring) const {
    const auto name = [this](End end) { return plan_.name_of(end); };
    if (ring.size() == 2) {
      return fmt::format(
          "the cables at {} and {} are swapped: the first should lead to {}, and the second to {}",
          name(ring[0].first), name(ring[1].first), name(ring[0].second), name(ring[1].second));
    }
    std::string text = fmt::format("{} cables are mixed up: {} should lead to {}", ring.size(),
                                   name(ring[0].first), name(ring[0].second));
    for (std::size_t i = 1; i < ring.size(); ++i) {
      text += fmt::format(", {}{} to {}", i + 1 == ring.size() ? "and " : "", name(ring[i].first),
                          name(ring[i].second));
    }
    return text;
  }

  // The plugs at `one` and at other ports have changed places.
  bool explain_by_swap(End one, End other) {
    const Links ring = ring_from(one, other);
    // It may as well be the far plugs. Those on one system are likelier.
    const auto together = [&](End Links::value_type::*side) {
      return std::ranges::all_of(ring, [&](const auto& link) {
        return &plan_.system_of((link.*side).node) == &plan_.system_of((ring[0].*side).node);
      });
    };
    if (ring.empty() ||
        (!together(&Links::value_type::first) && together(&Links::value_type::second)))
      return false;
    std::vector<End> ends;
    for (const auto& link : ring) ends.push_back(link.first);
    for (const auto& link : ring) ends.push_back(link.second);
    explained_.insert(ends.begin(), ends.end());
    accounted_.insert(ends.begin(), ends.end());
    add("swapped_cables", ends, swap_text(ring));
    return true;
  }

  // The plug at `one` is right, and the other is in another port.
  bool explain_by_move(End one, End other) {
    const auto wrong = actual(one);
    if (!wrong || accounted_.contains(one)) return false;
    const auto back = actual(other);
    const auto stays_near = [this](End meant, End is) {
      return &plan_.system_of(meant.node) == &plan_.system_of(is.node);
    };
    if (back && !accounted_.contains(other) && !stays_near(other, *wrong) && stays_near(one, *back))
      return false;
    explained_.insert({one, other});
    accounted_.insert({one, *wrong});
    add("misplaced_cable", {one, *wrong, other},
        fmt::format("the cable from {} is in {}, and belongs in {}", plan_.name_of(one),
                    plan_.name_of(*wrong), plan_.name_of(other)));
    return true;
  }

  bool explain_by_absence(End one, End other) {
    const auto is_shown = [this](End end) {
      const auto there = found(end);
      return !there || shows_link(fabric_, *there);
    };
    if (!is_shown(one) && !is_shown(other)) {
      unseen_.emplace_back(one, other);
    } else if (plan_.is_cable(one)) {
      add("missing_cable", {one, other}, link_name(one, other) + " is missing");
    } else {
      add("missing_link", {one, other}, link_name(one, other) + " is down");
    }
    return true;
  }

  const Plan& plan_;
  const Fabric& fabric_;
  const Match& match_;
  std::set<End> explained_;  // The ends of planned links
  std::set<End> accounted_;  // Those of the links that are there instead
  Links unseen_;
  Links unrated_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> wrong_links(const Plan& plan, const Fabric& fabric, const Match& match) {
  return LinkCheck(plan, fabric, match).findings();
}

}  // namespace ibscope::fabric
