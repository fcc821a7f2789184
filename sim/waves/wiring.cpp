#include "waves/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kMostJoinedParts = 512;
constexpr std::uint64_t kWidestVariable = 1 << 20;

SignalPart::Select parse_select(std::string_view inside) {
  const auto ends = split(inside, ':');
  const auto number = [](std::string_view text) {
    if (text.empty() || text.size() > 6 || text.find_first_not_of("0123456789") != text.npos)
      throw InputError("expected bits such as [7:0] or [3]");
    return static_cast<std::uint32_t>(parse_number(text));
  };
  if (ends.size() > 2) throw InputError("expected bits such as [7:0] or [3]");
  return {number(ends.front()), number(ends.back())};
}

// Brackets before the last dot belong to a scope's name, as in port[1].valid.
SignalPart parse_part(std::string_view given) {
  SignalPart part{.is_inverted = given.starts_with('!') || given.starts_with('~')};
  std::string_view text = trim(given.substr(part.is_inverted ? 1 : 0));
  while (text.ends_with(']') && text.rfind('[') != text.npos && part.selects.size() < 2) {
    const std::size_t open = text.rfind('[');
    part.selects.insert(part.selects.begin(),
                        parse_select(text.substr(open + 1, text.size() - open - 2)));
    text = trim(text.substr(0, open));
  }
  const std::string_view leaf = text.substr(text.find_last_of("./") + 1);
  if (leaf.empty() || leaf.find_first_of("[]:") != text.npos ||
      text.find_first_of(" \t\r\n!~&|^{},") != text.npos) {
    throw InputError(
        fmt::format("{} is no signal; write one as NAME, NAME[7:0] or !NAME", in_quotes(given)));
  }
  part.name = text;
  return part;
}

}  // namespace

std::string SignalPart::selects_text() const {
  std::string text;
  for (const auto& [first, last] : selects)
    text += first == last ? fmt::format("[{}]", first) : fmt::format("[{}:{}]", first, last);
  return text;
}

Wiring Wiring::parse(std::string_view text) {
  text = trim(text);
  const bool is_list = (text.starts_with('{') && text.ends_with('}')) ||
                       (text.starts_with('[') && text.ends_with(']'));
  if (!is_list) return {{parse_part(text)}};
  Wiring wiring;
  for (const std::string_view part : split(text.substr(1, text.size() - 2), ','))
    wiring.parts.push_back(parse_part(part));
  if (wiring.parts.size() > kMostJoinedParts)
    throw InputError(fmt::format("a list can have at most {} signals", kMostJoinedParts));
  return wiring;
}

std::string Wiring::text() const {
  std::vector<std::string> texts;
  texts.reserve(parts.size());
  for (const SignalPart& part : parts)
    texts.push_back((part.is_inverted ? "!" : "") + part.name + part.selects_text());
  return texts.size() == 1 ? texts.front() : fmt::format("{{{}}}", fmt::join(texts, ", "));
}

WaveVector::WaveVector(VcdParts variables) : variables_(std::move(variables)) {
  std::ranges::sort(variables_, {},
                    [](const VcdVariable& one) { return std::pair(one.index, one.range_start); });
  const VcdVariable& first = variables_.front();
  if (!first.is_wires) throw InputError("is a real number or a string, not wires");
  if (bits_in(variables_) > kWidestVariable)
    throw InputError(fmt::format("has {} bits, which is too many", bits_in(variables_)));
  std::uint32_t low = 0;
  for (std::size_t i = 0; i < variables_.size(); low += variables_[i++].bits) {
    const VcdVariable& one = variables_[i];
    const bool follows = one.index
                             ? *one.index - first.index.value_or(0) == i && one.bits == first.bits
                             : one.range_start - first.range_start == low;
    if (!follows) throw InputError("has parts that do not fit together");
  }
  first_element_ = is_array() ? first.index.value_or(0) : 0;
  elements_ = is_array() ? static_cast<std::uint32_t>(variables_.size()) : 1;
  first_bit_ = is_array() ? first.range_start : first.index.value_or(first.range_start);
  bits_ = low / elements_;
}

std::string WaveVector::dimensions() const {
  const std::uint32_t last_bit = first_bit_ + std::max(bits_, 1U) - 1;
  const std::string bits = variables_[0].is_ascending
                               ? fmt::format("[{}:{}]", first_bit_, last_bit)
                               : fmt::format("[{}:{}]", last_bit, first_bit_);
  return is_array() ? fmt::format("[{}:{}]{}", first_element_ + elements_ - 1, first_element_, bits)
                    : bits;
}

std::vector<VariableBits> WaveVector::bits_of(const SignalPart& part) const {
  const auto refuse = [&] { throw InputError("lies outside its bits, which are " + dimensions()); };
  std::span<const SignalPart::Select> selects = part.selects;
  std::uint32_t low = 0;
  std::uint32_t count = elements_ * bits_;
  if (is_array() && !selects.empty()) {
    const SignalPart::Select& chosen = selects.front();
    if (chosen.low() < first_element_ || chosen.high() - first_element_ >= elements_) refuse();
    low = (chosen.low() - first_element_) * bits_;
    count = (chosen.high() - chosen.low() + 1) * bits_;
    selects = selects.subspan(1);
  }
  if (!selects.empty()) {
    const SignalPart::Select& chosen = selects.front();
    if (selects.size() > 1 || count != bits_ || chosen.low() < first_bit_ ||
        chosen.high() - first_bit_ >= bits_)
      refuse();
    if (chosen.first != chosen.last && (chosen.first < chosen.last) != variables_[0].is_ascending)
      throw InputError("runs against its bits, which are " + dimensions());
    low += variables_[0].is_ascending ? first_bit_ + bits_ - 1 - chosen.high()
                                      : chosen.low() - first_bit_;
    count = chosen.high() - chosen.low() + 1;
  }

  std::vector<VariableBits> found;
  std::uint32_t start = 0;
  for (const VcdVariable& one : variables_) {
    const std::uint32_t from = std::max(low, start);
    const std::uint32_t to = std::min(low + count, start + one.bits);
    if (from < to) found.push_back({one.code, one.bits, from - start, to - from, part.is_inverted});
    start += one.bits;
  }
  return found;
}

}  // namespace ibscope::sim
