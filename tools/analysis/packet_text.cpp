#include "analysis/packet_text.hpp"

#include "analysis/front_end.hpp"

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
