#include "ibscope/text_buffer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ibscope/text.hpp"

namespace ibscope {
namespace {

// Numbers are written in groups of three digits. An entry has a group's digits, and in its last
// byte how many of them are leading zeros.
constexpr auto kGroups = [] {
  std::array<std::uint32_t, 1000> groups{};
  for (std::uint32_t i = 0; i < groups.size(); ++i) {
    const std::uint32_t zeros = (i < 100) + (i < 10);
    groups[i] = ('0' + i / 100) | ('0' + i / 10 % 10) << 8 | ('0' + i % 10) << 16 | zeros << 24;
  }
  return groups;
}();
constexpr std::uint32_t kBillion = 1'000'000'000;

// All of these write one character more than they count.
char* write_group(char* to, std::uint32_t group) {
  std::memcpy(to, &kGroups[group], sizeof kGroups[group]);
  return to + 3;
}

char* write_first_group(char* to, std::uint32_t group) {
  const std::uint32_t zeros = kGroups[group] >> 24;
  const std::uint32_t digits = kGroups[group] >> 8 * zeros;
  std::memcpy(to, &digits, sizeof digits);
  return to + 3 - zeros;
}

char* write_nine_digits(char* to, std::uint32_t number) {
  to = write_group(to, number / 1'000'000);
  return write_group(write_group(to, number / 1000 % 1000), number % 1000);
}

char* write_below_a_billion(char* to, std::uint32_t number) {
  if (number < 1000) return write_first_group(to, number);
  to = number < 1'000'000
           ? write_first_group(to, number / 1000)
           : write_group(write_first_group(to, number / 1'000'000), number / 1000 % 1000);
  return write_group(to, number % 1000);
}

char hex_digit(std::uint8_t nibble) {
  return static_cast<char>(nibble + (nibble < 10 ? '0' : 'a' - 10));
}

// It spreads the nibbles over the bytes of a word, and then turns them all into digits at once.
// On so few bytes, write_hex() takes over twice the instructions.
void write_eight_hex_digits(char* to, std::uint32_t number) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  std::uint64_t nibbles = number;
  nibbles = (nibbles | nibbles << 16) & 0x0000'FFFF'0000'FFFF;
  nibbles = (nibbles | nibbles << 8) & 0x00FF'00FF'00FF'00FF;
  nibbles = (nibbles | nibbles << 4) & 0xF * kOnes;
  const std::uint64_t are_letters = (nibbles + (16 - 10) * kOnes) >> 4 & kOnes;
  store_big(reinterpret_cast<std::uint8_t*>(to),
            nibbles + '0' * kOnes + ('a' - '0' - 10) * are_letters);
}

void write_hex(char* __restrict to, const std::uint8_t* __restrict bytes, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    to[2 * i] = hex_digit(bytes[i] >> 4);
    to[2 * i + 1] = hex_digit(bytes[i] & 15);
  }
}

}  // namespace

[[gnu::flatten]] void TextBuffer::add_decimal(std::uint64_t number) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value % kBillion); };
  char* to = reserve(24);
  if (number < kBillion)
    return commit(write_below_a_billion(to, static_cast<std::uint32_t>(number)));
  const std::uint64_t high = number / kBillion;
  to = high < kBillion
           ? write_below_a_billion(to, low(high))
           : write_nine_digits(write_below_a_billion(to, low(high / kBillion)), low(high));
  commit(write_nine_digits(to, low(number)));
}

[[gnu::flatten]] void TextBuffer::add_part(Hex number) {
  const int digits = (67 - std::countl_zero(number.value | 1)) / 4;
  const std::uint64_t aligned = number.value << (64 - 4 * digits);
  char* const to = add("0x").reserve(16);
  write_eight_hex_digits(to, static_cast<std::uint32_t>(aligned >> 32));
  if (digits > 8) write_eight_hex_digits(to + 8, static_cast<std::uint32_t>(aligned));
  commit(to + digits);
}

void TextBuffer::add_part(Seconds time) {
  add(time.ns / kBillion, '.');
  commit(write_nine_digits(reserve(10), static_cast<std::uint32_t>(time.ns % kBillion)));
}

[[gnu::flatten]] void TextBuffer::add_hex(Bytes bytes) {
  // The compiler gives vector instructions only to a loop of known length.
  constexpr std::size_t kBlock = 16;
  char* const to = reserve(2 * bytes.size());
  commit(to + 2 * bytes.size());
  if (bytes.size() < kBlock) return write_hex(to, bytes.data(), bytes.size());
  const std::size_t last = bytes.size() - kBlock;
  for (std::size_t at = 0; at < last; at += kBlock) write_hex(to + 2 * at, &bytes[at], kBlock);
  write_hex(to + 2 * last, &bytes[last], kBlock);
}

void TextBuffer::add_printable(std::string_view text) {
  is_printable_ascii(text) ? add(text) : add(printable(text));
}

TextBuffer& TextBuffer::pad_for(std::uint64_t number, std::size_t width) {
  constexpr std::size_t kWidest = 16;
  std::size_t spaces = std::clamp<std::size_t>(width, 1, kWidest) - 1;
  for (std::uint64_t limit = 10; spaces != 0 && number >= limit; limit *= 10) --spaces;
  std::memset(reserve(kWidest), ' ', kWidest);
  end_ += spaces;
  return *this;
}

[[gnu::noinline]] void TextBuffer::grow(std::size_t count) {
  const std::size_t used = size();
  std::vector<char> larger(std::max(used + count, 2 * static_cast<std::size_t>(limit_ - begin_)));
  std::memcpy(larger.data(), begin_, used);
  large_ = std::move(larger);
  begin_ = large_.data();
  end_ = begin_ + used;
  limit_ = begin_ + large_.size();
}

}  // namespace ibscope
