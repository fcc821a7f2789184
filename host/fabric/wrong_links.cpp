// Links between nodes that are both planned and there.

#include <fmt/core.h>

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
    std::vector<std::pair<End, End>> wrong;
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
    return std::move(findings_);
  }

 private:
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

  void add(std::string_view kind, std::initializer_list<End> ends, std::string text) {
    const std::uint32_t node = ends.begin()->node;
    Finding& finding = findings_.emplace_back(
        Finding{kind, std::move(text), plan_.system_of(node).name, plan_.board_of(node)});
    for (const End end : ends) {
      if (const auto there = found(end)) finding.ports.push_back(*there);
    }
  }

  void check_rate(End one, End other) {
    const Rate wanted = rate_of(plan_.fabric, one);
    const Rate rate = rate_of(fabric_, {match_.found(one.node), one.port});
    const bool is_narrow = rate.width != nullptr && rate.width < wanted.width;
    const bool is_slow = rate.speed != nullptr && rate.speed < wanted.speed;
    if (!is_narrow && !is_slow) return;
    add(is_narrow ? "narrow_link" : "slow_link", {one, other},
        fmt::format("{} is too {}: it runs at {}, not {}", link_name(one, other),
                    is_narrow && is_slow ? "narrow and too slow"
                    : is_narrow          ? "narrow"
                                         : "slow",
                    rate.text(), wanted.text()));
  }

  // The plugs at `one` and at a second port have changed places.
  bool explain_by_swap(End one, End other) {
    const auto wrong = actual(one);
    const auto second = wrong ? planned(*wrong) : std::nullopt;
    if (!second || actual(*second) != other) return false;
    // It may as well be the far plugs. Those on one system are likelier.
    const auto together = [this](End a, End b) {
      return &plan_.system_of(a.node) == &plan_.system_of(b.node);
    };
    if (!together(one, *second) && together(other, *wrong)) return false;
    for (const End end : {one, other, *wrong, *second}) {
      explained_.insert(end);
      accounted_.insert(end);
    }
    add("swapped_cables", {one, *second, other, *wrong},
        fmt::format("the cables at {} and {} are swapped: the first should lead to {}, and the "
                    "second to {}",
                    plan_.name_of(one), plan_.name_of(*second), plan_.name_of(other),
                    plan_.name_of(*wrong)));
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
      return !there || fabric_.is_down(*there) || fabric_.at(*there).remote;
    };
    if (!is_shown(one) && !is_shown(other)) {
      add("unknown", {one, other},
          fmt::format("the trace does not show whether {} is there", link_name(one, other)));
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
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> wrong_links(const Plan& plan, const Fabric& fabric, const Match& match) {
  return LinkCheck(plan, fabric, match).findings();
}

}  // namespace ibscope::fabric
