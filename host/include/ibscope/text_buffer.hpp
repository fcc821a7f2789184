#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/bytes.hpp"

namespace ibscope {

// As "{:#x}" formats it.
struct Hex {
  std::uint64_t value;
};

// Nanoseconds as seconds, with nine digits after the point.
struct Seconds {
  std::uint64_t ns;
};

// Builds text from many small parts. A listing does that for millions of lines, where std::string
// would call the library for each part, and fmt would parse a format too.
//
//   line.add("  qp ", Hex{qp}, "  psn ", psn);
class TextBuffer {
 public:
  TextBuffer() = default;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  TextBuffer(const TextBuffer&) = delete;
  TextBuffer& operator=(const TextBuffer&) = delete;

  // Takes text, characters, unsigned numbers, which it writes in decimal, Hex and Seconds.
  template <typename... Parts>
  [[gnu::always_inline]] TextBuffer& add(const Parts&... parts) {
    (add_part(parts), ...);
    return *this;
  }
  // Two digits for each byte.
  void add_hex(Bytes bytes);
  // As printable() gives it.
  void add_printable(std::string_view text);

  // Room for up to so many characters. Give the end of those that were written to commit().
  char* reserve(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) < count) [[unlikely]]
      grow(count);
    return end_;
  }
  void commit(char* end) { end_ = end; }

  // The spaces that a number needs before it to be so wide, up to 16.
  TextBuffer& pad_for(std::uint64_t number, std::size_t width);
  void truncate(std::size_t size) { end_ = begin_ + size; }
  void pop_back() { --end_; }
  void clear() { end_ = begin_; }

  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] char back() const { return end_[-1]; }
  // It lasts until the next change.
  [[nodiscard]] std::string_view view() const { return {begin_, size()}; }
  [[nodiscard]] std::string str() const { return std::string(view()); }

 private:
  [[gnu::always_inline]] void add_part(std::string_view text) {
    copy_bytes(bytes_of_text(text), reserve(text.size()));
    end_ += text.size();
  }
  template <std::same_as<char> Character>
  void add_part(Character character) {
    *reserve(1) = character;
    ++end_;
  }
  template <std::unsigned_integral Number>
  requires(!std::same_as<Number, char> &&
           !std::same_as<Number, bool>) void add_part(Number number) {
    add_decimal(number);
  }
  void add_part(Hex number);
  void add_part(Seconds time);
  void add_decimal(std::uint64_t number);
  void grow(std::size_t count);

  std::array<char, 256> small_;
  std::vector<char> large_;
  char* begin_ = small_.data();
  char* end_ = begin_;
  char* limit_ = begin_ + small_.size();
};

}  // namespace ibscope
