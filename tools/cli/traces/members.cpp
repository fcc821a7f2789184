#include "traces/members.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "ibscope/protocol/attributes.hpp"
#include "ibscope/text.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

using protocol::Field;
using protocol::Format;
using protocol::Subject;

// A flag with a guard is 0 where its header is absent.
std::optional<protocol::Header> header_needed_by(const Field& field) {
  const bool needs_it = field.operand.source == protocol::Source::kHeader &&
                        (field.format == Format::kBytes ||
                         (field.operand.bits != 0 && field.format != Format::kCodes &&
                          !(field.format == Format::kFlag && field.guard)));
  return needs_it ? std::optional(field.operand.header) : std::nullopt;
}

bool is_one_number(const Field& field) {
  return (field.format == Format::kInteger || field.format == Format::kFlag) && !field.again;
}

bool is_bits_of_a_word(const Field& field) {
  return header_needed_by(field) && !field.guard && field.places.empty() && ~field.mask == 0 &&
         field.operand.bit % 32 + field.operand.bits <= 32;
}

// An attribute's fields in one of their places, so that each need not look for that again.
struct PlacedFields {
  PlacedFields(const protocol::FieldGroup& group, const protocol::Place& place) {
    for (const Field& field : group.fields) {
      if (field.is_alias) continue;
      Field& placed = fields.emplace_back(field);
      placed.operand.bit += place.bit;
      placed.places = {};
      members.add(placed.name, placed);
    }
  }

  std::deque<Field> fields;
  Members members;
};

}  // namespace

void append_attribute_members(TextBuffer& line, const Subject& subject) {
  if (!subject.layout.has(protocol::Header::kMad)) return;
  static const auto kPlaced = [] {
    std::map<const protocol::Place*, PlacedFields> all;
    for (const protocol::FieldGroup& group : protocol::attribute_groups()) {
      for (const protocol::Place& place : group.places) all.try_emplace(&place, group, place);
    }
    return all;
  }();
  for (const protocol::FieldGroup& group : protocol::attribute_groups()) {
    const auto place = std::ranges::find_if(
        group.places, [&subject](const protocol::Place& one) { return one.holds(subject); });
    if (place != group.places.end()) kPlaced.at(&*place).members.append(line, subject);
  }
}

void append_json_string(TextBuffer& line, std::string_view text) {
  if (is_printable_ascii(text) && text.find('"') == std::string_view::npos &&
      text.find('\\') == std::string_view::npos) {
    line.add('"', text, '"');
  } else {
    line.add(dump(text));
  }
}

bool append_json_value(TextBuffer& line, const Field& field, const Subject& subject) {
  if (is_text(field.format)) {
    const auto text = text_of(field, subject);
    if (text) append_json_string(line, *text);
    return text.has_value();
  }
  const bool is_number = field.format == Format::kInteger || field.format == Format::kFlag ||
                         field.format == Format::kSeconds;
  const std::size_t start = line.size();
  if (!is_number) line.add('"');
  if (!append_field(line, field, subject)) {
    line.truncate(start);
    return false;
  }
  if (!is_number) line.add('"');
  // A field that the packet has twice is a list.
  if (const std::size_t comma = field.again ? line.view().find(',', start) : std::string::npos;
      comma != std::string::npos) {
    std::string both(line.view().substr(start));
    if (!is_number) both.replace(comma - start, 1, R"(",")");
    line.truncate(start);
    line.add('[', both, ']');
  }
  return true;
}

void append_member(TextBuffer& line, std::string_view name, const Field& field,
                   const Subject& subject) {
  const std::size_t start = line.size();
  if (append_json_value(line.add('"', name, "\":"), field, subject)) {
    line.add(',');
  } else {
    line.truncate(start);
  }
}

void Members::add(std::string_view name, const Field& field) {
  const auto header = header_needed_by(field);
  if (groups_.empty() || groups_.back().header != header || groups_.back().also_in != field.also_in)
    groups_.push_back({header, field.also_in});
  Member& member = groups_.back().members.emplace_back(Member{.name = name, .field = &field});
  const std::string key = '"' + std::string(name) + "\":";
  if (!is_one_number(field) || key.size() >= member.key.size()) return;
  std::ranges::copy(key, member.key.begin());
  member.key_size = static_cast<std::uint8_t>(key.size());
  member.way = is_bits_of_a_word(field) ? Member::Way::kBitsOfAWord : Member::Way::kNumber;
  member.bits_before = field.operand.bit % 32;
  member.bits_left_out = static_cast<std::uint8_t>(32 - field.operand.bits);
  member.word_at = field.operand.bit / 32 * 4;
}

[[gnu::always_inline]] inline void Members::Member::append(TextBuffer& line, const Subject& subject,
                                                           Bytes header) const {
  std::uint64_t value = 0;
  if (way == Way::kBitsOfAWord && word_at + 4 <= header.size()) [[likely]] {
    value = load_big<std::uint32_t>(&header[word_at]) << bits_before >> bits_left_out;
  } else if (way == Way::kAnyField) {
    return append_member(line, name, *field, subject);
  } else if (const auto found = value_of(*field, subject)) {
    value = static_cast<std::uint64_t>(*found);
  } else {
    return;
  }
  char* const start = line.reserve(key.size() + 1);
  char* const digits = start + key_size;
  std::memcpy(start, key.data(), key.size());
  // Half of all values are one digit.
  if (value < 10) {
    digits[0] = static_cast<char>('0' + value);
    digits[1] = ',';
    line.commit(digits + 2);
  } else {
    line.commit(digits);
    line.add(value, ',');
  }
}

void Members::append(TextBuffer& line, const Subject& subject) const {
  for (const Group& group : groups_) {
    Bytes bytes;
    if (group.header && subject.layout.has(*group.header)) {
      bytes = subject.layout.from(*group.header);
    } else if (group.also_in && subject.layout.has(*group.also_in)) {
      bytes = subject.layout.from(*group.also_in);
    } else if (group.header) {
      continue;
    }
    for (const Member& member : group.members) member.append(line, subject, bytes);
  }
}

}  // namespace ibscope::cli
