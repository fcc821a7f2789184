#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fabric/lines.hpp"
#include "fabric/netlist.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

constexpr std::size_t kDeepestBoard = 16;
constexpr std::size_t kMostParts = 4'000'000;

bool means_removed(const std::string& modifier) {
  const std::string word = lower_case(modifier);
  return word == "r" || word == "x" || word == "removed";
}

// The lower level has the last word.
Rate first_known(const Rate& lower, const Rate& upper) {
  return {lower.width != nullptr ? lower.width : upper.width,
          lower.speed != nullptr ? lower.speed : upper.speed};
}

class Assembler {
 public:
  Assembler(const Netlists& netlists, const std::map<std::string, std::string>& modifiers)
      : netlists_(netlists), modifiers_(modifiers) {}

  Assembly run(const std::string& type) {
    for (const auto& [label, pin] : build(netlists_.top(type), ""))
      assembly_.panel[label] = pin.end;
    for (const auto& [board, modifier] : modifiers_) {
      if (boards_.contains(board)) continue;
      const std::vector<std::string_view> known(boards_.begin(), boards_.end());
      throw InputError(fmt::format("{} has no board {}{}", printable(type), in_quotes(board),
                                   suggestion(board, known)));
    }
    return std::move(assembly_);
  }

 private:
  struct Pin {
    End end;
    Rate rate;
  };
  using Pins = std::map<std::string, Pin>;
  // An instance in place: a chip, or the connectors of a board.
  struct Part {
    std::optional<std::uint32_t> chip;
    Pins pins;
  };

  Pins build(Netlists::Found found, const std::string& prefix) {
    const auto at_line = [&](std::size_t line, const auto& work) {
      try {
        if (++parts_ > kMostParts)
          throw InputError(
              fmt::format("the limit is {} parts and connections in a system", kMostParts));
        work();
      } catch (const PlacedError&) {
        throw;
      } catch (const InputError& error) {
        throw PlacedError(found.netlist->file, line, error.what());
      }
    };
    within_.push_back(found.definition);
    std::map<std::string, Part> parts;
    for (const auto& instance : found.definition->instances)
      at_line(instance.line, [&] {
        parts[instance.name] = place(*found.netlist, instance, prefix + instance.name);
      });
    within_.pop_back();
    Pins connectors;
    connected_.clear();
    for (const auto& instance : found.definition->instances) {
      for (const auto& wire : instance.wires)
        at_line(wire.line, [&] { connect(parts, parts[instance.name], wire, connectors); });
    }
    return connectors;
  }

  Part place(const Netlist& netlist, const Definition::Instance& instance,
             const std::string& path) {
    if (instance.type != 0) {
      if (assembly_.chips.size() == kMostNodes)
        throw InputError(fmt::format("the limit is {} nodes", kMostNodes));
      assembly_.chips.push_back({path, &instance});
      return {assembly_.chips.size() - 1};
    }
    std::string master = instance.master;
    if (boards_.size() < kMostNodes) boards_.insert(path);
    if (const auto modifier = modifiers_.find(path); modifier != modifiers_.end()) {
      if (means_removed(modifier->second)) return {};
      master += ":" + modifier->second;
    }
    const auto own = netlist.by_name.find(master);
    if (own == netlist.by_name.end() && !netlists_.has_top(master)) {
      throw InputError(
          fmt::format("there is no SYSTEM {} for {}", in_quotes(master), printable(path)));
    }
    const auto board = own != netlist.by_name.end() ? Netlists::Found{&netlist, own->second}
                                                    : netlists_.top(master);
    if (std::ranges::count(within_, board.definition) != 0)
      throw InputError(
          fmt::format("{} includes itself, as {}", in_quotes(master), printable(path)));
    if (within_.size() > kDeepestBoard)
      throw InputError(fmt::format("boards nest over {} deep", kDeepestBoard));
    return {.pins = build(board, path + "/")};
  }

  // A board of another flavour may lack a connector, which is no fault.
  [[nodiscard]] std::optional<Pin> pin_of(const Part& part, const std::string& port) const {
    if (part.chip)
      return Pin{{*part.chip, port_number(port, assembly_.chips[*part.chip].instance->ports)}};
    const auto found = part.pins.find(port);
    return found == part.pins.end() ? std::nullopt : std::optional(found->second);
  }

  [[noreturn]] void refuse_twice(End end) const {
    throw InputError(fmt::format("port {} of {} is used twice", end.port,
                                 printable(assembly_.chips[end.node].path)));
  }

  void connect(const std::map<std::string, Part>& parts, const Part& own,
               const Definition::Wire& wire, Pins& connectors) {
    const auto other_part = parts.find(wire.other);
    if (!wire.other.empty() && other_part == parts.end())
      throw InputError(fmt::format("there is no instance {}", in_quotes(wire.other)));
    const auto one = pin_of(own, wire.port);
    if (!one) return;
    const Rate rate = first_known(one->rate, wire.rate);
    if (wire.other.empty()) {
      if (connectors.try_emplace(wire.other_port, Pin{one->end, rate}).first->second.end !=
          one->end)
        throw InputError(fmt::format("the connector {} is used twice", in_quotes(wire.other_port)));
      if (connected_.try_emplace(one->end, wire.other_port).first->second != wire.other_port ||
          links_.contains(one->end))
        refuse_twice(one->end);
    } else if (const auto other = pin_of(other_part->second, wire.other_port)) {
      if (one->end == other->end) refuse_twice(one->end);
      for (const auto& [end, partner] : {std::pair{one->end, other->end}, {other->end, one->end}}) {
        if (connected_.contains(end) || links_.try_emplace(end, partner).first->second != partner)
          refuse_twice(end);
      }
      assembly_.links.push_back({one->end, other->end, first_known(other->rate, rate)});
    }
  }

  const Netlists& netlists_;
  const std::map<std::string, std::string>& modifiers_;
  Assembly assembly_;
  std::vector<const Definition*> within_;
  std::set<std::string> boards_;
  std::map<End, End> links_;
  std::map<End, std::string> connected_;  // The connector of each port, at the level that is wired
  std::size_t parts_ = 0;
};

}  // namespace

Assembly assemble(const Netlists& netlists, const std::string& type,
                  const std::map<std::string, std::string>& modifiers) {
  return Assembler(netlists, modifiers).run(type);
}

}  // namespace ibscope::fabric
