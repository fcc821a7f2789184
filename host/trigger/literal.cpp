#include "literal.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::trigger {
namespace {

using protocol::Format;
using protocol::Value;

// One character per bit, highest first: '0', '1' or 'x'.
using Bits = std::string;

constexpr std::string_view kHexDigits = "0123456789abcdef";

Bits bits_of(Value value, std::size_t width) {
  Bits bits(width, '0');
  for (std::size_t i = 0; i < width; ++i) {
    if ((value >> i & 1) != 0) bits[width - 1 - i] = '1';
  }
  return bits;
}

std::optional<Bits> expand_digits(std::string_view digits, std::size_t bits_per_digit) {
  Bits bits;
  for (const char digit : digits) {
    const std::size_t value = kHexDigits.find(digit);
    if (digit == 'x') {
      bits.append(bits_per_digit, 'x');
    } else if (value < 1U << bits_per_digit) {
      bits += bits_of(value, bits_per_digit);
    } else if (digit != '_') {
      return std::nullopt;
    }
  }
  return bits.empty() ? std::nullopt : std::optional(bits);
}

// 00:01, or one byte alone. Wireshark reads these as hexadecimal.
std::optional<Bits> byte_string(std::string_view text) {
  Bits bits;
  for (const std::string_view byte : split(text, ':')) {
    const auto digits = byte.size() <= 2 ? expand_digits(byte, 4) : std::nullopt;
    if (!digits) return std::nullopt;
    bits += Bits(8 - digits->size(), '0') + *digits;
  }
  return bits;
}

Bits quoted_bytes(std::string_view text) {
  Bits bits;
  for (const char c : text.substr(1, text.size() - 2)) {
    if (c == '\\') throw InputError("strings take no escapes; write the bytes as 5c:0a");
    bits += bits_of(static_cast<unsigned char>(c), 8);
  }
  return bits;
}

Bits number(const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? "1" : "0";
  if (const auto opcode = protocol::find_opcode(text)) return bits_of(opcode->value, 8);
  if (text.starts_with("0x") || text.starts_with("0b")) {
    if (auto bits = expand_digits(text.substr(2), text[1] == 'x' ? 4 : 1)) return *bits;
    throw InputError(fmt::format("{} is not a number or a bit pattern", in_quotes(text)));
  }
  if (text.front() < '0' || text.front() > '9') {
    if (protocol::find_field(text) != nullptr) {
      throw InputError("expected a value here, and not a field");
    }
    throw InputError(protocol::describe_unknown(text));
  }
  const std::uint64_t value = parse_number(text);
  if (text.front() == '0' && value > 7) {
    throw InputError(fmt::format("{} would be octal to Wireshark; drop the 0", in_quotes(text)));
  }
  return bits_of(value, 64);
}

Bits gid(const std::string& text) {
  std::array<std::uint8_t, 16> address{};
  if (inet_pton(AF_INET6, text.c_str(), address.data()) != 1) {
    throw InputError(fmt::format("{} is not a GID or an IPv6 address such as fe80::2:c903:0:1f2d",
                                 in_quotes(text)));
  }
  return bits_of(load_big<Value>(address.data()), 128);
}

Bits ipv4(const std::string& text) {
  std::array<std::uint8_t, 4> address{};
  if (inet_pton(AF_INET, text.c_str(), address.data()) != 1)
    throw InputError(fmt::format("{} is not an address such as 192.0.2.1", in_quotes(text)));
  return bits_of(load_big<std::uint32_t>(address.data()), 32);
}

// An address, or a prefix such as 192.0.2.0/24.
Bits with_prefix(const std::string& text, Bits (*address)(const std::string&)) {
  const std::size_t slash = text.find('/');
  Bits bits = address(text.substr(0, slash));
  if (slash == std::string::npos) return bits;
  const std::string digits = text.substr(slash + 1);
  const bool is_number = !digits.empty() && digits.size() <= 3 &&
                         digits.find_first_not_of("0123456789") == std::string::npos;
  const std::size_t length = is_number ? std::stoul(digits) : SIZE_MAX;
  if (length > bits.size())
    throw InputError(
        fmt::format("the prefix of {} needs a length from 0 to {}", in_quotes(text), bits.size()));
  return bits.substr(0, length) + Bits(bits.size() - length, 'x');
}

Bits mac(std::string text) {
  std::ranges::replace(text, '.', ':');
  const auto bits = byte_string(text);
  if (!bits || bits->size() != 48)
    throw InputError(
        fmt::format("{} is not an address such as 52:54:00:12:34:56", in_quotes(text)));
  return *bits;
}

Bits seconds(const std::string& text) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string::npos;
  return bits_of(parse_time_ns(has_unit ? text : text + "s"), 64);
}

Bits fit_number(Bits bits, std::size_t width, std::string_view text) {
  const std::size_t excess = bits.size() - std::min(bits.size(), width);
  // A hex digit of wildcards may reach beyond the field.
  if (bits.find('1') < excess || (excess > 3 && bits.find('x') < excess - 3)) {
    const std::size_t needed = bits.size() - bits.find_first_not_of('0');
    throw InputError(
        fmt::format("{} needs {} bits, and the field has {}", in_quotes(text), needed, width));
  }
  bits.erase(0, excess);
  return Bits(width - bits.size(), '0') + bits;
}

Bits bytes(std::string_view text, const std::string& lower, std::size_t width) {
  const auto exact = text.starts_with('"') ? quoted_bytes(text) : byte_string(lower);
  if (!exact) {
    if (width != 0) return fit_number(number(lower), width, text);
    throw InputError(fmt::format("{} is not bytes such as 00:01", in_quotes(text)));
  }
  if (width != 0 && exact->size() != width) {
    throw InputError(fmt::format("{} is {} byte(s), and is compared with {}", in_quotes(text),
                                 exact->size() / 8, width / 8));
  }
  if (exact->empty()) throw InputError("the string is empty");
  return *exact;
}

}  // namespace

Literal parse_literal(std::string_view text, Format format, std::uint32_t bits) {
  const std::string lower = lower_case(text);
  Bits pattern;
  if (format == Format::kBytes) {
    pattern = bytes(text, lower, bits);
  } else if (text.starts_with('"')) {
    throw InputError("only bytes can be compared with a string");
  } else if (format == Format::kSeconds) {
    pattern = seconds(lower);
  } else if (format == Format::kIpv4 && lower.find('.') != std::string::npos) {
    pattern = with_prefix(lower, ipv4);
  } else if (format == Format::kGid && lower.find(':') != std::string::npos) {
    pattern = with_prefix(lower, gid);
  } else if (format == Format::kMac && !lower.starts_with("0x")) {
    pattern = mac(lower);
  } else {
    pattern = fit_number(number(lower), bits, text);
  }

  pattern.insert(0, round_up<std::size_t>(pattern.size(), 8) - pattern.size(), '0');
  Literal literal;
  literal.value.resize(pattern.size() / 8);
  literal.care.resize(pattern.size() / 8);
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const auto bit = static_cast<std::uint8_t>(0x80 >> i % 8);
    if (pattern[i] == '1') literal.value[i / 8] |= bit;
    if (pattern[i] != 'x') literal.care[i / 8] |= bit;
  }
  literal.has_wildcards = pattern.find('x') != Bits::npos;
  return literal;
}

}  // namespace ibscope::trigger
