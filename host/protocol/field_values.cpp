#include <algorithm>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::protocol {
namespace {

std::optional<Value> when(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

// A time that runs backwards, as in a file put together by hand, gives 0.
std::uint64_t since(std::uint64_t earlier_ns, const Subject& subject) {
  return subject.record.time_ns - std::min(earlier_ns, subject.record.time_ns);
}

std::optional<Value> read_trailer(const Subject& subject, bool present, std::uint32_t bytes,
                                  std::uint32_t from_end) {
  const Bytes packet = subject.record.bytes;
  if (!present || packet.size() < from_end || packet.size() < subject.record.original_length) {
    return std::nullopt;
  }
  return read_bits(packet.last(from_end), 0, 8 * bytes);
}

std::optional<Value> read_roce_crc(const Subject& subject) {
  const std::uint32_t end = subject.layout.end();
  if (end > subject.record.bytes.size() ||
      end < subject.layout.offset(Header::kPayload) + kIcrcBytes)
    return std::nullopt;
  return load_big<std::uint32_t>(&subject.record.bytes[end - kIcrcBytes]);
}

Bytes bytes_at(const Operand& operand, const Subject& subject) {
  const Bytes header = subject.layout.from(operand.header);
  const Bytes rest = header.subspan(std::min<std::size_t>(header.size(), operand.bit / 8));
  return operand.bits == 0 ? rest
                           : rest.first(std::min<std::size_t>(rest.size(), operand.bits / 8));
}

}  // namespace

[[gnu::noinline]] std::optional<Value> read_any(const Operand& operand, const Subject& subject) {
  const Record& record = subject.record;
  switch (operand.source) {
    case Source::kHeader: {
      const Bytes bytes = subject.layout.from(operand.header);
      if (operand.bit + operand.bits > 8 * bytes.size()) return std::nullopt;
      return read_bits(bytes, operand.bit, operand.bits);
    }
    case Source::kLength:
      return when(record.is_packet(), record.original_length);
    case Source::kDir:
      return when(record.has_direction(), record.dir);
    case Source::kExt:
      return record.ext;
    case Source::kKind:
      // The flag for data packets is called `infiniband`, so it is false for those of others.
      if (record.kind != Kind::kDataPacket)
        return static_cast<std::uint32_t>(record.kind) == operand.bit;
      return static_cast<std::uint32_t>(record.kind) == operand.bit &&
             (subject.layout.has(Header::kLrh) || !subject.layout.from(Header::kBth).empty());
    case Source::kError:
      return (record.errors & operand.bit) != 0 &&
             (is_common(operand.header) || protocol_of(operand.header) == record.protocol);
    case Source::kInvariantCrc:
      if (subject.layout.has(Header::kBth) && !subject.layout.has(Header::kLrh))
        return read_roce_crc(subject);
      return read_trailer(subject, subject.layout.has_icrc(), kIcrcBytes, kIcrcBytes + kVcrcBytes);
    case Source::kVariantCrc:
      return read_trailer(subject, subject.layout.has(Header::kLrh), kVcrcBytes, kVcrcBytes);
    case Source::kCapturedLength:
      return when(record.is_packet(), record.bytes.size());
    case Source::kFrameNumber:
      return when(subject.frame != 0, subject.frame);
    case Source::kTime:
      return record.time_ns;
    case Source::kRelativeTime:
      return since(subject.first_frame_ns, subject);
    case Source::kDeltaTime:
      return since(subject.previous_frame_ns, subject);
    case Source::kTrigger:
      return record.trigger;
    case Source::kCard:
      return record.card;
    case Source::kComment:
    case Source::kHeaderText:
    case Source::kRowText:
      return when(read_text(operand, subject).has_value(), 1);
    case Source::kRow:
      if (subject.row == nullptr) break;
      return subject.row->number(static_cast<RowField>(operand.bit));
  }
  return std::nullopt;
}

[[gnu::noinline]] std::optional<std::string> read_text(const Operand& operand,
                                                       const Subject& subject) {
  if (operand.source == Source::kComment)
    return subject.comment.empty() ? std::nullopt : std::optional(std::string(subject.comment));
  if (operand.source == Source::kRowText)
    return subject.row != nullptr ? subject.row->text(static_cast<RowField>(operand.bit))
                                  : std::nullopt;
  const Bytes bytes = bytes_at(operand, subject);
  if (bytes.empty()) return std::nullopt;
  return std::string(bytes.begin(), std::ranges::find(bytes, 0));
}

bool Guard::holds(const Subject& subject) const {
  const auto found = read(operand, subject);
  return found && (*found & mask) == value;
}

[[gnu::flatten]] bool Place::holds(const Subject& subject) const {
  return subject.layout.has(Header::kMad) &&
         std::ranges::all_of(guards, [&subject](const Guard& one) { return one.holds(subject); });
}

std::optional<Operand> locate(const Field& field, const Subject& subject) {
  Operand operand = field.operand;
  if (field.also_in && !subject.layout.has(operand.header)) operand.header = *field.also_in;
  if (field.places.empty()) return operand;
  for (const Place& place : field.places) {
    if (!place.holds(subject)) continue;
    operand.bit += place.bit;
    return operand;
  }
  return std::nullopt;
}

[[gnu::flatten]] std::optional<Value> value_of(const Field& field, const Subject& subject) {
  if (!field.guard && !field.also_in && field.places.empty() && ~field.mask == 0)
    return read(field.operand, subject);
  if (field.guard) {
    const bool holds = field.guard->holds(subject);
    if (field.format == Format::kFlag) return holds;
    if (!holds) return std::nullopt;
  }
  const auto operand = locate(field, subject);
  const auto value = operand ? read(*operand, subject) : std::nullopt;
  return value ? std::optional(*value & field.mask) : std::nullopt;
}

[[gnu::flatten]] std::optional<std::string> text_of(const Field& field, const Subject& subject) {
  const auto operand = locate(field, subject);
  return operand ? read_text(*operand, subject) : std::nullopt;
}

[[gnu::flatten]] Bytes bytes_of_field(const Field& field, const Subject& subject) {
  if (field.guard && !field.guard->holds(subject)) return {};
  const auto operand = locate(field, subject);
  return operand ? bytes_at(*operand, subject) : Bytes();
}

}  // namespace ibscope::protocol
