#include "ibscope/trace/parts.hpp"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trace {

std::string part_name(const std::string& whole, std::uint64_t number) {
  std::filesystem::path path(whole);
  return path.replace_filename(
      fmt::format("{}_{:05}{}", path.stem().string(), number, path.extension().string()));
}

std::map<std::uint64_t, std::string> find_parts(const std::string& whole) {
  namespace fs = std::filesystem;
  const fs::path path(whole);
  const std::string start = path.stem().string() + "_";
  std::map<std::uint64_t, std::string> parts;
  std::error_code absent;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(path.parent_path() / ".", absent)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(start)) continue;
    std::uint64_t number = 0;
    std::from_chars(name.data() + start.size(), name.data() + name.size(), number);
    if (number == 0) continue;
    const std::string part = part_name(whole, number);
    const std::string plain = fs::path(part).filename();
    if (name == plain) parts[number] = part;
    for (const char* const ending : {".gz", ".zst", ".lz4"}) {
      if (name == plain + ending) parts.emplace(number, part + ending);
    }
  }
  return parts;
}

std::vector<std::string> files_of(const std::string& path) {
  if (std::error_code unknown; path == "-" || std::filesystem::exists(path, unknown)) return {path};
  const auto parts = find_parts(path);
  if (parts.empty()) return {path};
  std::vector<std::string> files;
  for (const auto& [number, part] : parts) {
    if (const std::uint64_t due = parts.begin()->first + files.size(); number != due) {
      throw InputError(fmt::format("{}: its part {} is missing; read the others one by one",
                                   printable(path), printable(part_name(path, due))));
    }
    if (std::error_code unknown; std::filesystem::is_empty(part, unknown))
      throw InputError(fmt::format("{}: the file is empty", printable(part)));
    files.push_back(part);
  }
  return files;
}

}  // namespace ibscope::trace
