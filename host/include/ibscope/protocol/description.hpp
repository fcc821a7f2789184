#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::protocol {

// The fields that a user has named, such as those of a probe. An image has their description in its
// ROM, and a trace in its interface, so neither needs the user's file.
//
// It is text, with a keyword and its arguments on each line. The first line has the name of the
// front end that reads the rest, and a version. docs/reference/probe-format.md has the details.
class Description {
 public:
  // The same text gives the same object, which lasts as long as the program. Throws InputError.
  static const Description& of(std::string_view text);

  Description() = default;
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;
  virtual ~Description() = default;

  // In any letter case, with or without `name` in front. Null if there is none.
  [[nodiscard]] const Field* find(std::string_view field) const;
  // The protocol whose headers the hardware finds, and by which a trigger is compiled.
  [[nodiscard]] hw::Protocol matched_protocol() const { return carried.value_or(protocol); }
  // The protocol of a trace's first interface.
  [[nodiscard]] hw::Protocol main_protocol() const {
    return has_own_frames ? protocol : matched_protocol();
  }

  std::string text;
  hw::Protocol protocol{};  // Of the front end that it is for
  std::string name;
  std::vector<Field> fields;
  std::optional<hw::Protocol> carried;  // Some or all of the frames are of this protocol instead
  bool has_own_frames = true;

 protected:
  // For the name of a field.
  std::string_view keep(std::string name_of_field) {
    return names_.emplace_back(std::move(name_of_field));
  }

 private:
  std::deque<std::string> names_;
};

inline std::span<const Field> fields_in(const Description* description) {
  return description != nullptr ? description->fields : std::span<const Field>();
}

// One line of a description, for the front ends that read them. Each call throws InputError if the
// line lacks what it asks for.
class DescriptionLine {
 public:
  explicit DescriptionLine(std::string_view text);

  [[nodiscard]] std::string_view keyword() const { return words_.front(); }
  // Arguments count from 1.
  [[nodiscard]] std::string name(std::size_t argument) const;
  [[nodiscard]] std::uint64_t number(std::size_t argument, std::uint64_t most) const;
  [[noreturn]] void refuse() const;

 private:
  std::string_view text_;
  std::vector<std::string_view> words_;
};

// The first bit for a field, if the bits before `free` are taken. The engine compares words of 32
// bits, so a field stays within one, or else ends with one.
constexpr std::uint32_t place_field(std::uint32_t free, std::uint32_t bits) {
  constexpr std::uint32_t kWordBits = 32;
  if (free % kWordBits + bits <= kWordBits) return free;
  return round_up(free, kWordBits) + (bits > kWordBits ? round_up(bits, kWordBits) - bits : 0);
}

inline constexpr std::size_t kLongestName = 32;
// Lower-case letters, digits and _, with no digit first.
bool is_name(std::string_view text);

}  // namespace ibscope::protocol
