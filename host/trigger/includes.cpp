#include "includes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::trigger {
namespace {

constexpr std::size_t kMostFiles = 64;

// The file that a line includes, if it does.
std::optional<std::string_view> included_by(std::string_view line) {
  constexpr std::string_view kKeyword = "include";
  line = trim(line);
  if (lower_case(line.substr(0, kKeyword.size())) != kKeyword) return std::nullopt;
  line = trim(line.substr(kKeyword.size()));
  const std::size_t close = line.find('"', 1);
  if (!line.starts_with('"') || close == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(line.substr(close + 1));
  if (!rest.empty() && rest.front() != '#' && rest != ";") return std::nullopt;
  return line.substr(1, close - 1);
}

class Joiner {
 public:
  void add(const std::string& path, const std::string& text) {
    open_.push_back(identity_of(path));
    taken_.push_back(open_.back());
    joined.parts.push_back({joined.text.size(), path, 1});
    std::size_t line = 1;
    for (std::size_t start = 0; start < text.size(); ++line) {
      std::size_t end = std::min(text.find_first_of("\r\n", start), text.size() - 1) + 1;
      if (text.compare(end - 1, 2, "\r\n") == 0) ++end;
      const std::string_view whole_line = std::string_view(text).substr(start, end - start);
      if (const auto name = included_by(whole_line)) {
        include(std::filesystem::path(path).parent_path() / *name,
                fmt::format("{}:{}", printable(path), line));
        joined.parts.push_back({joined.text.size(), path, line + 1});
      } else {
        joined.text += whole_line;
      }
      start = end;
    }
    open_.pop_back();
  }

  JoinedText joined;

 private:
  static std::filesystem::path identity_of(const std::string& path) {
    std::error_code error;
    const std::filesystem::path resolved = std::filesystem::canonical(path, error);
    return error ? std::filesystem::path(path) : resolved;
  }

  void include(const std::string& path, const std::string& place) {
    std::string text;
    try {
      if (std::ranges::count(open_, identity_of(path)) != 0)
        throw InputError(fmt::format("{} includes itself", printable(path)));
      if (std::ranges::count(taken_, identity_of(path)) != 0) return;
      if (taken_.size() == kMostFiles)
        throw InputError(fmt::format("a trigger can have at most {} files", kMostFiles));
      text = read_text_file(path, Tokens::kMaxTextBytes);
      if (joined.text.size() + text.size() > Tokens::kMaxTextBytes)
        throw InputError("with this file, the trigger is longer than the limit of 1 MiB");
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", place, error.what()));
    }
    // A last line without an end must not run into the includer's next.
    add(path, text + "\n");
  }

  std::vector<std::filesystem::path> open_;
  std::vector<std::filesystem::path> taken_;
};

}  // namespace

JoinedText read_with_includes(const std::string& path) {
  Joiner joiner;
  joiner.add(path, read_text_file(path, Tokens::kMaxTextBytes));
  return std::move(joiner.joined);
}

}  // namespace ibscope::trigger
