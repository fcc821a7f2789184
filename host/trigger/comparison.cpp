#include "comparison.hpp"

#include <algorithm>

namespace ibscope::trigger {
namespace {

using protocol::Format;
using protocol::ones;
using protocol::Operand;

constexpr std::size_t kChunkBytes = sizeof(Value);

Node leaf(const Operand& operand, Value mask, std::vector<Range> ranges, bool outside = false) {
  return {Node::Type::kTest, {operand, mask, std::move(ranges), outside, {}}, {}};
}

Node both(Node a, Node b) {
  std::vector<Node> children;
  children.push_back(std::move(a));
  children.push_back(std::move(b));
  return joined(Node::Type::kAnd, std::move(children));
}

Node byte_present(protocol::Header header, std::uint32_t byte) {
  return leaf({protocol::Source::kHeader, header, 8 * byte, 8}, 0, {{0, 0}});
}

Node guard_holds(const protocol::Guard& guard) {
  return leaf(guard.operand, guard.mask, {{guard.value, guard.value}});
}

// A test on a field, wherever and whenever a packet has that field.
Node on_field(const protocol::Field& field, Value mask, std::vector<Range> ranges, bool outside) {
  Node node = leaf(field.operand, mask & field.mask, std::move(ranges), outside);
  if (field.guard && field.format == Format::kFlag) {
    const bool when_set = node.test.accepts(1);
    if (when_set == node.test.accepts(0)) {
      return joined(when_set ? Node::Type::kAnd : Node::Type::kOr, {});
    }
    const Node set = guard_holds(*field.guard);
    return when_set ? set : negated(set);
  }
  if (field.guard) return both(guard_holds(*field.guard), std::move(node));
  if (!field.also_in) return node;
  Node other = node;
  other.test.operand.header = *field.also_in;
  return joined(Node::Type::kOr, {std::move(node), std::move(other)});
}

std::vector<Node> guards_of(const protocol::Place& place) {
  std::vector<Node> guards;
  guards.reserve(place.guards.size());
  for (const protocol::Guard& guard : place.guards) guards.push_back(guard_holds(guard));
  return guards;
}

void shift(Node& node, std::uint32_t bits) {
  if (node.children.empty()) node.test.operand.bit += bits;
  for (Node& child : node.children) shift(child, bits);
}

Node moved(Node node, const protocol::Again& again) {
  if (node.type == Node::Type::kTest) node.test.operand = again.of(node.test.operand);
  for (Node& child : node.children) child = moved(std::move(child), again);
  return node;
}

Value chunk_of(const std::vector<std::uint8_t>& bytes, std::size_t offset, std::size_t size) {
  return protocol::read_bits(bytes, static_cast<std::uint32_t>(8 * offset),
                             static_cast<std::uint32_t>(8 * size));
}

}  // namespace

Node negated(Node node) {
  Node result{Node::Type::kNot, {}, {}};
  result.children.push_back(std::move(node));
  return result;
}

Node joined(Node::Type type, std::vector<Node> children) {
  if (children.size() == 1) return std::move(children.front());
  return {type, {}, std::move(children)};
}

Node placed(const protocol::Field& field, Node node) {
  if (field.guard && field.format == Format::kBytes)
    return both(guard_holds(*field.guard), std::move(node));
  if (field.places.empty()) return node;
  std::vector<Node> choices;
  for (const protocol::Place& place : field.places) {
    std::vector<Node> parts = guards_of(place);
    shift(parts.emplace_back(node), place.bit);
    choices.push_back(joined(Node::Type::kAnd, std::move(parts)));
  }
  return joined(Node::Type::kOr, std::move(choices));
}

std::vector<Site> sites_of(const protocol::Field& field) {
  if (field.guard) return {{field.operand, guard_holds(*field.guard)}};
  std::vector<Site> sites;
  if (field.places.empty()) sites.push_back({field.operand});
  if (field.also_in) sites.emplace_back(Site{field.operand}).operand.header = *field.also_in;
  for (const protocol::Place& place : field.places) {
    Operand operand = field.operand;
    operand.bit += place.bit;
    auto site = std::ranges::find(sites, operand, &Site::operand);
    if (site == sites.end()) site = sites.insert(site, {operand, Node{Node::Type::kOr}});
    site->guard->children.push_back(joined(Node::Type::kAnd, guards_of(place)));
  }
  return sites;
}

Node Comparand::anywhere(Node first) const {
  if (!field.again) return first;
  Node second = moved(first, *field.again);
  return joined(Node::Type::kOr, {std::move(first), std::move(second)});
}

Node Comparand::everywhere(Node first) const {
  if (!field.again) return first;
  Node second = joined(Node::Type::kOr,
                       {moved(first, *field.again), negated(moved(present(), *field.again))});
  return both(std::move(first), std::move(second));
}

Value number_of(const std::vector<std::uint8_t>& bytes) { return chunk_of(bytes, 0, bytes.size()); }

Node Comparand::present() const {
  const Operand& operand = field.operand;
  if (field.format != Format::kBytes) return on_field(field, 0, {{0, 0}}, false);
  return byte_present(operand.header, (operand.bit + std::max(operand.bits, 8U)) / 8 - 1);
}

Node Comparand::equal(const Literal& literal) const {
  if (field.format != Format::kBytes) {
    const Value value = number_of(literal.value);
    const Value care = number_of(literal.care) & ones(field.operand.bits);
    return on_field(field, mask ? care & number_of(mask->value) : care, {{value, value}}, false);
  }
  const std::size_t size = literal.value.size();
  std::vector<Node> parts;
  for (std::size_t offset = 0; offset < size; offset += kChunkBytes) {
    const std::size_t bytes = std::min(kChunkBytes, size - offset);
    Operand chunk = field.operand;
    chunk.bit += static_cast<std::uint32_t>(8 * offset);
    chunk.bits = static_cast<std::uint32_t>(8 * bytes);
    Value care = chunk_of(literal.care, offset, bytes);
    if (mask) care &= chunk_of(mask->value, offset, bytes);
    const Value value = chunk_of(literal.value, offset, bytes);
    // Of the wildcards, only the last need be there.
    if (care != 0 || value != 0 || offset + bytes == size) {
      parts.push_back(leaf(chunk, care, {{value, value}}));
    }
  }
  if (open_ended) {
    const auto beyond = static_cast<std::uint32_t>(field.operand.bit / 8 + size);
    parts.push_back(negated(byte_present(field.operand.header, beyond)));
  }
  return joined(Node::Type::kAnd, std::move(parts));
}

Node Comparand::unequal(const Literal& literal) const {
  if (open_ended || field.operand.bits > 8 * kChunkBytes) {
    return both(present(), negated(equal(literal)));
  }
  const Value value = number_of(literal.value);
  const Value care = number_of(literal.care) & ones(field.operand.bits);
  return on_field(field, mask ? care & number_of(mask->value) : care, {{value, value}}, true);
}

Node Comparand::within(std::vector<Range> ranges, bool outside) const {
  // Neighbours are joined, because each range costs the hardware a comparator.
  std::ranges::sort(ranges, {}, &Range::low);
  std::vector<Range> merged;
  for (const Range& range : ranges) {
    if (!merged.empty() && (range.low == 0 || range.low - 1 <= merged.back().high)) {
      merged.back().high = std::max(merged.back().high, range.high);
    } else {
      merged.push_back(range);
    }
  }
  return on_field(field, mask ? number_of(mask->value) : ones(field.operand.bits),
                  std::move(merged), outside);
}

}  // namespace ibscope::trigger
