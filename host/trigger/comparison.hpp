#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/trigger/expression.hpp"
#include "literal.hpp"

namespace ibscope::trigger {

Node negated(Node node);
// One child stands for itself.
Node joined(Node::Type type, std::vector<Node> children);

// The left side of a comparison: a field or a slice, perhaps masked. Its functions turn what
// users write into plain tests.
struct Comparand {
  [[nodiscard]] bool is_ordinal() const {
    return !open_ended && field.operand.bits <= 8 * sizeof(Value);
  }
  [[nodiscard]] Node present() const;
  [[nodiscard]] Node equal(const Literal& literal) const;
  [[nodiscard]] Node unequal(const Literal& literal) const;
  // Needs a width of 1 to 128 bits.
  [[nodiscard]] Node within(std::vector<Range> ranges, bool outside = false) const;
  // For a field that a packet may have twice, from a test of the first: it holds for one of those
  // that the packet has, or for all of them.
  [[nodiscard]] Node anywhere(Node first) const;
  [[nodiscard]] Node everywhere(Node first) const;

  protocol::Field field;
  std::optional<Literal> mask;
  bool open_ended = false;  // Bytes that go on to the end of the packet or the payload
};

// A condition on a field of an attribute, wherever a MAD has that.
Node placed(const protocol::Field& field, Node node);

// One of the places where a packet may have a field. If it has a guard, that must hold too.
struct Site {
  protocol::Operand operand;
  std::optional<Node> guard;
};
std::vector<Site> sites_of(const protocol::Field& field);

// Needs at most 16 bytes.
Value number_of(const std::vector<std::uint8_t>& bytes);

}  // namespace ibscope::trigger
