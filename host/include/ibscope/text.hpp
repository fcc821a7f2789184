#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ibscope {

// Makes text from a user or a file safe to show. Each byte becomes \xNN if it is not UTF-8, or is
// part of a control, an invisible character such as U+202E, or a noncharacter such as U+FFFE.
std::string printable(std::string_view text);
// Whether it has only the characters from ' ' to '~'.
bool is_printable_ascii(std::string_view text);

// Printable, with each run of white space as one space.
std::string one_line(std::string_view text);

// Printable, in single quotes, and shortened if it is long.
std::string in_quotes(std::string_view text);

// The known name that is closest. Empty if none is close.
std::string_view closest(std::string_view name, std::span<const std::string_view> known);
// "; did you mean 'x'?" for that one, or nothing.
std::string suggestion(std::string_view name, std::span<const std::string_view> known);

// A whole file. Throws InputError if it cannot be read, or is larger than the limit.
std::string read_file(const std::string& path, std::size_t most_bytes);
// The same for a file of text, which to_utf8() decodes.
std::string read_text_file(const std::string& path, std::size_t most_bytes);
// The same for the bytes of a file that has been read.
std::string decode_text(const std::string& path, std::string_view bytes);

void append_hex(std::string& text, std::span<const std::uint8_t> bytes);
std::string to_hex(std::span<const std::uint8_t> bytes);

std::string lower_case(std::string_view text);

// Removes spaces, tabs and line ends from both ends.
std::string_view trim(std::string_view text);

// The pieces between separators, each trimmed.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace ibscope
