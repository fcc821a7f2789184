#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "ibscope/command_files.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
#include "ibscope/units.hpp"

namespace ibscope {

std::string read_file(const std::string& path, std::size_t most_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (file) note_input(fileno(file.get()), path);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (file && text.size() <= most_bytes && std::feof(file.get()) == 0 &&
         std::ferror(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    const int cause = errno;
    throw InputError(fmt::format("{}: {}", printable(path), std::strerror(cause)));
  }
  if (text.size() > most_bytes) {
    throw InputError(
        fmt::format("{}: longer than the limit of {}", printable(path), format_size(most_bytes)));
  }
  return text;
}

std::string read_text_file(const std::string& path, std::size_t most_bytes) {
  return decode_text(path, read_file(path, most_bytes));
}

std::string decode_text(const std::string& path, std::string_view bytes) {
  std::string text = to_utf8(bytes);
  if (text.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{}: this is not text, or is UTF-16 without a byte order mark",
                                 printable(path)));
  }
  return text;
}

}  // namespace ibscope
