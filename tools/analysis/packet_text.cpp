#include "analysis/packet_text.hpp"

#include <fmt/core.h>

#include "analysis/front_end.hpp"
#include "ibscope/protocol/description.hpp"

namespace ibscope::analysis {

using protocol::Header;
using protocol::RowField;

std::string_view packet_name(const protocol::Subject& subject) {
  return front_end(subject.record.transport()).packet_name(subject);
}

std::vector<std::string_view> error_names(const Record& record) {
  std::vector<std::string_view> names;
  for (std::size_t bit = 0; bit < hw::kErrorNames.size(); ++bit) {
    if ((record.errors >> bit & 1) != 0)
      names.push_back(protocol::front_end(record.protocol).error_name(bit));
  }
  return names;
}

std::vector<const protocol::Field*> described_fields(const protocol::Subject& subject) {
  std::vector<const protocol::Field*> fields;
  for (const protocol::Field& field : protocol::fields_in(subject.record.description)) {
    if (field.operand.bits != 0 && subject.layout.has(field.operand.header))
      fields.push_back(&field);
  }
  return fields;
}

std::optional<std::string> value_text(const protocol::Field& field,
                                      const protocol::Subject& subject) {
  constexpr std::uint32_t kWidestDecimal = 8;
  if (std::string bytes; field.format == protocol::Format::kBytes)
    return append_field(bytes, field, subject) ? std::optional("0x" + bytes) : std::nullopt;
  const auto value = value_of(field, subject);
  if (!value) return std::nullopt;
  const auto named = std::ranges::find(field.values, *value, &protocol::ValueName::value);
  if (named != field.values.end()) return named->name;
  return field.operand.bits > kWidestDecimal ? fmt::format("{:#x}", *value)
                                             : fmt::format("{}", *value);
}

std::string described_text(const protocol::Subject& subject) {
  std::string text;
  for (const protocol::Field* const field : described_fields(subject)) {
    if (const auto value = value_text(*field, subject))
      text += fmt::format("  {} {}", field->name.substr(field->name.rfind('.') + 1), *value);
  }
  return text;
}

bool PacketFields::has(RowField field) {
  using enum RowField;
  return field == kOperation || field == kSrc || field == kDst || field == kBytes ||
         field == kDecoded || field == kSummary;
}

std::optional<std::uint64_t> PacketFields::number(RowField field) const {
  if (field != RowField::kBytes || !subject.layout.has(Header::kPayload)) return std::nullopt;
  return subject.layout.payload_bytes();
}

std::optional<std::string> PacketFields::text(RowField field) const {
  using enum RowField;
  if (field == kOperation || (field == kSummary && !subject.record.is_packet()))
    return std::string(subject.record.is_packet() ? packet_name(subject)
                                                  : name(subject.record.kind));
  if (field == kBytes || !has(field)) return std::nullopt;
  std::string text = front_end(subject.record.transport()).packet_text(field, *this);
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

}  // namespace ibscope::analysis
