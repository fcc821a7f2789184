#include "view/folder.hpp"

#include <fmt/core.h>

#include <map>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostListed = 5000;

}  // namespace

fs::path Folder::resolve(const std::string& name) const {
  std::error_code error;
  // First without "..", which after a folder that does not exist would leave links unresolved.
  fs::path path = fs::weakly_canonical((root_ / name).lexically_normal(), error);
  const bool is_inside =
      std::mismatch(root_.begin(), root_.end(), path.begin(), path.end()).first == root_.end();
  if (error || !is_inside || name.find('\0') != std::string::npos || fs::is_symlink(path, error))
    throw InputError(fmt::format("{} is not in the viewer's folder", in_quotes(name)));
  return path;
}

Json Folder::list(const std::string& name) const {
  std::map<std::pair<bool, std::string>, std::uint64_t> sizes;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(resolve(name), error)) {
    std::error_code ignored;
    const std::string file = entry.path().filename();
    if (file.starts_with('.') || (!entry.is_regular_file(ignored) && !entry.is_directory(ignored)))
      continue;
    sizes[{entry.is_regular_file(ignored), file}] =
        entry.is_regular_file(ignored) ? entry.file_size(ignored) : 0;
    if (sizes.size() > kMostListed) sizes.erase(std::prev(sizes.end()));
  }
  if (error) throw InputError(fmt::format("{}: {}", in_quotes(name), error.message()));
  Json entries = Json::array();
  for (const auto& [key, bytes] : sizes)
    entries.push_back({{"name", key.second}, {"is_folder", !key.first}, {"bytes", bytes}});
  return {{"entries", entries}};
}

void Folder::require_new_recording(const std::string& name) const {
  if (!lower_case(name).ends_with(".pcapng"))
    throw InputError("the name of the recording must end in .pcapng");
  if (exists(resolve(name)))
    throw InputError(fmt::format("{} is there already; choose another name", in_quotes(name)));
}

}  // namespace ibscope::cli
