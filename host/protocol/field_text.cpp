#include <arpa/inet.h>
#include <fmt/format.h>

#include <iterator>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {
namespace {

bool append_codes(std::string& text, std::span<const std::uint16_t> codes) {
  for (const std::uint16_t& packed : codes) {
    const auto raw = hw::RawCode::unpack(packed);
    if (&packed != codes.data()) text += ' ';
    for (int bit = 0; bit < 10; ++bit) text += (raw.code >> bit & 1) != 0 ? '1' : '0';
    if (raw.code_error) text += '!';
    if (raw.disparity_error) text += '~';
  }
  return !codes.empty();
}

}  // namespace

void append_number(std::string& text, Format format, Value value) {
  const auto low = static_cast<std::uint64_t>(value);
  if (format == Format::kGid) {
    std::array<std::uint8_t, 16> address{};
    std::array<char, INET6_ADDRSTRLEN> written{};
    store_big(address.data(), value);
    text += inet_ntop(AF_INET6, address.data(), written.data(), written.size());
  } else if (format == Format::kIpv4) {
    fmt::format_to(std::back_inserter(text), "{}.{}.{}.{}", low >> 24 & 0xFF, low >> 16 & 0xFF,
                   low >> 8 & 0xFF, low & 0xFF);
  } else if (format == Format::kMac) {
    std::array<std::uint8_t, 8> bytes{};
    store_big(bytes.data(), low);
    fmt::format_to(std::back_inserter(text), "{:02x}", fmt::join(std::span(bytes).last(6), ":"));
  } else if (format == Format::kSeconds) {
    fmt::format_to(std::back_inserter(text), "{}.{:09}", low / 1'000'000'000, low % 1'000'000'000);
  } else {
    const fmt::format_int digits(low);
    text.append(digits.data(), digits.size());
  }
}

bool append_field(std::string& text, const Field& field, const Subject& subject) {
  if (field.format == Format::kCodes) return append_codes(text, subject.record.codes);
  if (field.format == Format::kBytes) {
    const Bytes bytes = bytes_of_field(field, subject);
    append_hex(text, bytes);
    return !bytes.empty();
  }
  if (is_text(field.format)) {
    const auto found = text_of(field, subject);
    if (found) text += printable(*found);
    return found.has_value();
  }
  const auto value = value_of(field, subject);
  if (value) append_number(text, field.format, *value);
  if (const auto second =
          field.again ? read(field.again->of(field.operand), subject) : std::nullopt)
    append_number(text += ',', field.format, *second);
  return value.has_value();
}

}  // namespace ibscope::protocol
