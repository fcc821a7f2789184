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

void TextBuffer::add_part(Hex number) {
  const int digits = (67 - std::countl_zero(number.value | 1)) / 4;
  char* const to = add("0x").reserve(digits);
  for (int i = digits; i-- > 0; number.value >>= 4) to[i] = "0123456789abcdef"[number.value & 15];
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

void TextBuffer::align_right(std::size_t start, std::size_t width) {
  const std::size_t length = size() - start;
  if (length >= width) return;
  commit(reserve(width - length) + width - length);
  std::memmove(end_ - length, begin_ + start, length);
  std::memset(begin_ + start, ' ', width - length);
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
