#include "ibscope/trigger/filter_reach.hpp"

#include <algorithm>

namespace ibscope::trigger {
namespace {

// What a test gives for every packet of a kind; nothing if that depends on the packet.
std::optional<bool> fixed_outcome(const Test& test, Kind kind) {
  using protocol::Header;
  const protocol::Operand& operand = test.operand;
  if (operand.source == protocol::Source::kKind)
    return test.accepts(operand.bit == static_cast<std::uint32_t>(kind));
  // A front end's own headers may be in packets of both kinds.
  const bool tells_kinds_apart = operand.source == protocol::Source::kHeader &&
                                 operand.header != Header::kFrame &&
                                 protocol::is_named(operand.header);
  if (tells_kinds_apart && (operand.header == Header::kLink) != (kind == Kind::kLinkPacket))
    return false;
  return std::nullopt;
}

bool can_give(bool wanted, const Node& node, Kind kind) {
  const auto child_can = [&](const Node& child) { return can_give(wanted, child, kind); };
  switch (node.type) {
    case Node::Type::kTest:
      return fixed_outcome(node.test, kind).value_or(wanted) == wanted;
    case Node::Type::kNot:
      return can_give(!wanted, node.children.front(), kind);
    case Node::Type::kAnd:
    case Node::Type::kOr:
      return (node.type == Node::Type::kAnd) == wanted
                 ? std::ranges::all_of(node.children, child_can)
                 : std::ranges::any_of(node.children, child_can);
    default:
      return true;
  }
}

Omitted kinds_that_can_give(bool wanted, const Expression& expression) {
  const auto can = [&](Kind kind) {
    if ((expression.kinds & protocol::kind_bit(kind)) == 0) return !wanted;
    return can_give(wanted, expression.root, kind);
  };
  return (can(Kind::kDataPacket) ? omitted::kMaybeData : 0) |
         (can(Kind::kLinkPacket) ? omitted::kMaybeLink : 0);
}

}  // namespace

Omitted omitted_by_dropping(const Expression& dropped) {
  return kinds_that_can_give(true, dropped);
}

Omitted omitted_by_selecting(const Expression& selected) {
  return kinds_that_can_give(false, selected);
}

Omitted omitted_by_dropping(const Program& program) {
  Omitted bits = 0;
  for (const Expression& dropped : program.drops) bits |= omitted_by_dropping(dropped);
  for (const State& state : program.states) {
    for (const Branch& branch : state.branches) {
      if (branch.actions.drop) bits |= omitted_by_dropping(branch.when);
    }
  }
  return bits;
}

}  // namespace ibscope::trigger
