#include "formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "comparison.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trigger {
namespace {

using protocol::ones;
using protocol::Source;
using Type = Formula::Type;

// Far beyond any device. It keeps the search for duplicates short.
constexpr std::size_t kMostComparatorsCounted = 1000;
// What the `word` of a comparator's place can count.
constexpr std::uint32_t kReachBytes = 8192;

Formula constant(bool value) { return {value ? Type::kAnd : Type::kOr}; }

// Flattens, and folds constants.
Formula combine(Type type, std::vector<Formula> parts) {
  Formula result{type};
  for (Formula& part : parts) {
    if (part.type == type) {
      std::ranges::move(part.children, std::back_inserter(result.children));
    } else if ((part.type == Type::kAnd || part.type == Type::kOr) && part.children.empty()) {
      return part;
    } else {
      result.children.push_back(std::move(part));
    }
  }
  return result.children.size() == 1 ? std::move(result.children.front()) : result;
}

Formula any_flag(hw::EventFlags flags) {
  std::vector<Formula> parts;
  for (std::uint32_t bits = flags.pack(); bits != 0; bits &= bits - 1) {
    parts.push_back({Type::kFlag, static_cast<std::uint32_t>(std::countr_zero(bits))});
  }
  return combine(Type::kOr, std::move(parts));
}

std::uint32_t padding_bits(const protocol::Operand& operand, hw::Protocol tapped) {
  if (protocol::anchor_of(operand.header) != 0) return 0;
  const hw::Protocol owner =
      protocol::is_common(operand.header) ? tapped : protocol::protocol_of(operand.header);
  return protocol::front_end(owner).is_padded ? 8 * hw::kPadBytes : 0;
}

class Lowering {
 public:
  Lowering(hw::Protocol tapped, std::vector<Comparator>& comparators)
      : tapped_(tapped), comparators_(comparators) {}

  Formula lower(const Node& node) {
    if (node.type == Node::Type::kTest) return lower(node.test);
    if (node.type == Node::Type::kPair) return {Type::kComparator, node.test.operand.bit};
    if (node.comparison) refuse_in_hardware(node.test.text);
    if (node.type == Node::Type::kNot) return !lower(node.children.front());
    std::vector<Formula> parts;
    parts.reserve(node.children.size());
    for (const Node& child : node.children) parts.push_back(lower(child));
    return combine(node.type == Node::Type::kAnd ? Type::kAnd : Type::kOr, std::move(parts));
  }

 private:
  Formula lower(const Test& test) {
    const protocol::Operand& operand = test.operand;
    switch (operand.source) {
      case Source::kHeader:
      case Source::kLength:
        return test.pattern ? on_pattern(test) : on_words(test);
      case Source::kDir:
        return any_flag(
            {.dirs = static_cast<std::uint8_t>(test.accepts(0) | test.accepts(1) << 1)});
      case Source::kExt:
        return on_inputs(test, hw::kBreakoutInputs, 0);
      case Source::kError:
        return on_flag(test, any_flag({.errors = static_cast<std::uint8_t>(operand.bit)}));
      case Source::kKind:
        if ((hw::kMatchableKinds >> operand.bit & 1) == 0) break;
        return on_flag(test, is_kind(static_cast<Kind>(operand.bit)));
      default:
        break;
    }
    refuse_in_hardware(test.text);
  }

  Formula on_pattern(const Test& test) {
    const auto& [value, care] = *test.pattern;
    if (value.size() > hw::kPatternBytes) {
      throw InputError(
          fmt::format("this pattern has {} bytes, and the device searches for up to {}",
                      value.size(), hw::kPatternBytes));
    }
    protocol::Operand window = test.operand;
    window.bits = static_cast<std::uint32_t>(8 * value.size());
    // A search starts on a word, and by itself passes over the padding before a packet.
    const std::uint32_t start =
        test.operand.bit == 0 ? 0 : test.operand.bit + padding_bits(window, tapped_);
    if (test.operand.bits == 0 && start % 32 == 0) {
      hw::MatchComparatorPlace place = pieces_of(window, tapped_).front().place;
      place.last_byte = 0;
      return add({.place = place, .pattern = *test.pattern});
    }
    // The search hardware runs to the end of the packet, so a header or a slice is tried at each
    // offset by ordinary comparators.
    if (test.operand.bits == 0) refuse_in_hardware(test.text);
    std::vector<Formula> parts;
    for (; window.bit + window.bits <= test.operand.bit + test.operand.bits; window.bit += 8) {
      const Value wanted = number_of(value);
      parts.push_back(on_words({window, number_of(care), {{wanted, wanted}}}));
    }
    return combine(Type::kOr, std::move(parts));
  }

  // The flag for data packets is about those with InfiniBand's transport.
  Formula is_kind(Kind kind) {
    if (kind == Kind::kDataPacket && protocol::front_end(tapped_).carries_transport)
      return present(pieces_of({Source::kHeader, protocol::Header::kBth, 0, 8}, tapped_).front());
    return any_flag({.kinds = static_cast<std::uint16_t>(protocol::kind_bit(kind))});
  }

  static Formula on_flag(const Test& test, Formula is_set) {
    if (test.accepts(0) == test.accepts(1)) return constant(test.accepts(0));
    return test.accepts(1) ? std::move(is_set) : !std::move(is_set);
  }

  // Splits on the highest of the `left` low bits; those above are given by `base`.
  static Formula on_inputs(const Test& test, std::uint32_t left, std::uint32_t base) {
    if (left == 0) return constant(test.accepts(base));
    const std::uint32_t bit = 1U << (left - 1);
    bool matters = false;
    for (std::uint32_t value = base; value < base + bit; ++value) {
      matters |= test.accepts(value | bit) != test.accepts(value);
    }
    if (!matters) return on_inputs(test, left - 1, base);
    const Formula input = any_flag({.ext = static_cast<std::uint8_t>(bit)});
    return combine(Type::kOr, {combine(Type::kAnd, {input, on_inputs(test, left - 1, base | bit)}),
                               combine(Type::kAnd, {!input, on_inputs(test, left - 1, base)})});
  }

  Formula on_words(const Test& test) {
    const std::vector<Piece> pieces = pieces_of(test.operand, tapped_);
    std::vector<Formula> parts;
    if (pieces.size() == 1 && test.outside) {
      const Piece& piece = pieces.front();
      for (const Range& range : test.ranges) {
        parts.push_back(compare(piece, test.mask, piece.of(range.low), piece.of(range.high), true));
      }
      return combine(Type::kAnd, std::move(parts));
    }
    for (const Range& range : test.ranges) parts.push_back(in_range(pieces, test.mask, range));
    Formula inside = combine(Type::kOr, std::move(parts));
    if (!test.outside) return inside;
    return combine(Type::kAnd, {present(pieces.back()), !std::move(inside)});
  }

  // Compares word by word, as one compares numbers digit by digit.
  Formula in_range(std::span<const Piece> pieces, Value mask, Range range) {
    const Piece& piece = pieces.front();
    std::uint32_t low = piece.of(range.low);
    std::uint32_t high = piece.of(range.high);
    if (pieces.size() == 1) return compare(piece, mask, low, high);

    const Value rest_ones = ones(piece.value_shift);
    const Range rest{range.low & rest_ones, range.high & rest_ones};
    const auto starting_with = [&](std::uint32_t value, Range then) {
      if (piece.of(mask) == 0 && value == 0) return in_range(pieces.subspan(1), mask, then);
      return combine(Type::kAnd,
                     {compare(piece, mask, value, value), in_range(pieces.subspan(1), mask, then)});
    };
    if (low == high) return starting_with(low, rest);
    std::vector<Formula> parts;
    if (rest.low != 0) parts.push_back(starting_with(low++, {rest.low, rest_ones}));
    if (rest.high != rest_ones) parts.push_back(starting_with(high--, {0, rest.high}));
    if (low <= high) {
      parts.push_back(
          combine(Type::kAnd, {compare(piece, mask, low, high), present(pieces.back())}));
    }
    return combine(Type::kOr, std::move(parts));
  }

  Formula present(const Piece& piece) { return compare(piece, 0, 0, 0); }

  Formula compare(const Piece& piece, Value mask, std::uint32_t low, std::uint32_t high,
                  bool outside = false) {
    Comparator comparator{piece.place, piece.of(mask) << piece.word_shift, low << piece.word_shift,
                          high << piece.word_shift};
    comparator.place.outside = outside;
    if (comparator.low == 0 && comparator.high >= comparator.mask)
      comparator.mask = comparator.high = 0;
    return add(comparator);
  }

  Formula add(const Comparator& comparator) {
    const auto index = static_cast<std::uint32_t>(intern(comparators_, comparator));
    if (comparators_.size() > kMostComparatorsCounted) {
      throw InputError(
          fmt::format("this needs more than {} comparators; no device has more than {}",
                      kMostComparatorsCounted, hw::match::kMaxComparators));
    }
    return {Type::kComparator, index};
  }

  hw::Protocol tapped_;
  std::vector<Comparator>& comparators_;
};

}  // namespace

std::vector<Piece> pieces_of(const protocol::Operand& operand, hw::Protocol tapped) {
  if (operand.source == Source::kLength) return {{{.on_length = true}, 0, 0, 32}};
  std::vector<Piece> pieces;
  const std::uint32_t start = operand.bit + padding_bits(operand, tapped);
  const std::uint32_t end = start + operand.bits;
  if (end > 8 * kReachBytes) {
    throw InputError(
        fmt::format("the hardware compares only the first {} bytes from a header's start",
                    kReachBytes - (start - operand.bit) / 8));
  }
  for (std::uint32_t bit = start; bit < end;) {
    const std::uint32_t word = bit / 32;
    const std::uint32_t stop = std::min(end, 32 * (word + 1));
    const hw::MatchComparatorPlace place{.word = static_cast<std::uint16_t>(word),
                                         .anchor = protocol::anchor_of(operand.header),
                                         .last_byte = static_cast<std::uint8_t>((stop - 1) / 8 % 4),
                                         .in_payload = protocol::in_payload(operand.header)};
    pieces.push_back({place, 32 * (word + 1) - stop, end - stop, stop - bit});
    bit = stop;
  }
  return pieces;
}

void refuse_in_hardware(std::string_view text) {
  throw InputError(fmt::format("{} works only on a saved trace: the hardware does not know it",
                               in_quotes(text)));
}

Formula operator!(Formula formula) {
  if (formula.type == Type::kComparator || formula.type == Type::kFlag) {
    formula.negated = !formula.negated;
    return formula;
  }
  formula.type = formula.type == Type::kAnd ? Type::kOr : Type::kAnd;
  for (Formula& child : formula.children) child = !std::move(child);
  return formula;
}

Formula lower(const Node& node, hw::Protocol tapped, std::vector<Comparator>& comparators) {
  return Lowering(tapped, comparators).lower(node);
}

}  // namespace ibscope::trigger
