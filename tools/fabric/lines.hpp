#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibscope/error.hpp"

namespace ibscope::fabric {

inline constexpr std::size_t kLongestText = 256 << 20;

// An error that names its file and line already.
class PlacedError : public InputError {
 public:
  PlacedError(const std::string& file, std::size_t line, std::string_view cause);
  explicit PlacedError(const std::string& message) : InputError(message) {}
};

// The first line, which is taken from the text with its end.
std::string_view take_line(std::string_view& text);

// Gives each line that is not blank, trimmed, and its number. An InputError gets the place.
template <typename Visitor>
void for_each_line(const std::string& file, std::string_view text, Visitor visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    try {
      if (!line.empty()) visit(line, number);
    } catch (const PlacedError&) {
      throw;
    } catch (const InputError& error) {
      throw PlacedError(file, number, error.what());
    }
  }
}

// Between spaces, tabs and any of `more`.
std::vector<std::string_view> words_of(std::string_view text, std::string_view more = "");

// Takes a line from the left. It passes over white space, and throws InputError.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest(text) {}

  // In any letter case.
  bool accept(std::string_view wanted);
  void expect(std::string_view wanted);
  std::uint64_t number(int base, std::string_view what, std::uint64_t most = UINT64_MAX);
  std::uint32_t small(int base, std::string_view what, std::uint32_t most) {
    return static_cast<std::uint32_t>(number(base, what, most));
  }
  // What comes before the next `mark`, which is taken too.
  std::string_view until(std::string_view mark);
  [[noreturn]] void lacks(std::string_view what) const;

  std::string_view rest;

 private:
  void skip_spaces();
};

}  // namespace ibscope::fabric
