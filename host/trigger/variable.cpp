#include "ibscope/trigger/variable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "ibscope/text.hpp"

namespace ibscope::trigger {

std::optional<Value> Number::read(const protocol::Subject& subject) const {
  const auto value = protocol::value_of(field, subject);
  return value ? std::optional((*value & mask) >> protocol::lowest_bit(mask)) : std::nullopt;
}

std::uint32_t Number::width() const {
  std::uint32_t bits = 0;
  for (Value rest = mask >> protocol::lowest_bit(mask); rest != 0; rest >>= 1) ++bits;
  return bits;
}

bool Number::operator==(const Number& other) const {
  const auto meaning = [](const Number& one) {
    return std::tuple(one.field.operand, one.field.guard, one.field.also_in, one.field.mask,
                      one.field.places.data(), one.field.format == protocol::Format::kFlag,
                      one.mask);
  };
  return meaning(*this) == meaning(other);
}

// The widest fields start a half, where they can share an extractor with other uses of the field.
std::vector<KeyPart> lay_out_key(const std::vector<std::uint32_t>& widths) {
  constexpr std::uint32_t kHalf = kMostKeyBits / 2;
  std::vector<std::size_t> order(widths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&widths](std::size_t i) { return std::pair(~widths[i], i); });
  std::vector<KeyPart> parts;
  std::array<std::uint32_t, 2> used{};
  for (const std::size_t field : order) {
    for (std::uint32_t bit = 0; bit < widths[field];) {
      const std::uint32_t half = used[1] < used[0] ? 1 : 0;
      const std::uint32_t bits = std::min(widths[field] - bit, kHalf - used[half]);
      parts.push_back({field, bit, bits, half * kHalf + used[half]});
      used[half] += bits;
      bit += bits;
    }
  }
  return parts;
}

std::string NamedKey::text() const {
  std::string list;
  for (const auto& [field, value] : fields) {
    list += fmt::format("{}{}=", list.empty() ? "" : ", ", one_line(field));
    const protocol::Field* const whole = protocol::find_field(field);
    const bool is_address = whole != nullptr && (whole->format == protocol::Format::kIpv4 ||
                                                 whole->format == protocol::Format::kMac);
    protocol::append_number(list, is_address ? whole->format : protocol::Format::kInteger, value);
  }
  return fields.empty() ? name : fmt::format("{}[{}]", name, list);
}

std::optional<std::uint64_t> Entry::key_of(const protocol::Subject& subject) const {
  std::uint64_t key = 0;
  for (const KeyPart& part : parts) {
    const auto value = fields[part.field].read(subject);
    if (!value) return std::nullopt;
    key |= static_cast<std::uint64_t>(*value >> part.field_bit & protocol::ones(part.bits))
           << part.key_bit;
  }
  return key;
}

NamedKey Entry::named(std::uint64_t key) const {
  NamedKey result{name};
  for (const Number& field : fields) result.fields.emplace_back(field.text, 0);
  for (const KeyPart& part : parts) {
    result.fields[part.field].second |=
        static_cast<std::uint64_t>(key >> part.key_bit & protocol::ones(part.bits))
        << part.field_bit;
  }
  // A masked field gets the value that a filter would compare it with.
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].mask <= UINT64_MAX)
      result.fields[i].second <<= protocol::lowest_bit(fields[i].mask);
  }
  return result;
}

}  // namespace ibscope::trigger
