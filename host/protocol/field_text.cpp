#include <arpa/inet.h>

#include <array>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::protocol {
namespace {

bool append_codes(TextBuffer& text, std::span<const std::uint16_t> codes) {
  for (const std::uint16_t& packed : codes) {
    const auto raw = hw::RawCode::unpack(packed);
    if (&packed != codes.data()) text.add(' ');
    for (int bit = 0; bit < 10; ++bit) text.add((raw.code >> bit & 1) != 0 ? '1' : '0');
    if (raw.code_error) text.add('!');
    if (raw.disparity_error) text.add('~');
  }
  return !codes.empty();
}

void append_gid(TextBuffer& text, Value value) {
  std::array<std::uint8_t, 16> address{};
  std::array<char, INET6_ADDRSTRLEN> written{};
  store_big(address.data(), value);
  text.add(inet_ntop(AF_INET6, address.data(), written.data(), written.size()));
}

void append_mac(TextBuffer& text, std::uint64_t value) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* to = text.reserve(18);
  for (int shift = 40; shift >= 0; shift -= 8) {
    *to++ = kDigits[value >> (shift + 4) & 15];
    *to++ = kDigits[value >> shift & 15];
    *to++ = ':';
  }
  text.commit(to - 1);
}

}  // namespace

void append_number(TextBuffer& text, Format format, Value value) {
  const auto low = static_cast<std::uint64_t>(value);
  if (format == Format::kGid) {
    append_gid(text, value);
  } else if (format == Format::kIpv4) {
    text.add(low >> 24 & 0xFF, '.', low >> 16 & 0xFF, '.', low >> 8 & 0xFF, '.', low & 0xFF);
  } else if (format == Format::kMac) {
    append_mac(text, low);
  } else if (format == Format::kSeconds) {
    text.add(Seconds{low});
  } else {
    text.add(low);
  }
}

void append_number(std::string& text, Format format, Value value) {
  TextBuffer number;
  append_number(number, format, value);
  text += number.view();
}

bool append_field(TextBuffer& text, const Field& field, const Subject& subject) {
  if (field.format == Format::kCodes) return append_codes(text, subject.record.codes);
  if (field.format == Format::kBytes) {
    const Bytes bytes = bytes_of_field(field, subject);
    text.add_hex(bytes);
    return !bytes.empty();
  }
  if (is_text(field.format)) {
    const auto found = text_of(field, subject);
    if (found) text.add_printable(*found);
    return found.has_value();
  }
  const auto value = value_of(field, subject);
  if (value) append_number(text, field.format, *value);
  if (const auto second =
          field.again ? read(field.again->of(field.operand), subject) : std::nullopt)
    append_number(text.add(','), field.format, *second);
  return value.has_value();
}

bool append_field(std::string& text, const Field& field, const Subject& subject) {
  TextBuffer value;
  const bool is_present = append_field(value, field, subject);
  text += value.view();
  return is_present;
}

}  // namespace ibscope::protocol
