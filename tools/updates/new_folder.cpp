#include "updates/new_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::updates {

namespace fs = std::filesystem;

NewFolder::NewFolder(const std::string& path)
    : path_(path.substr(0, path.find_last_not_of('/') + 1)),
      temporary_(fmt::format("{}.partial-{}", path_, getpid())) {
  std::error_code error;
  const fs::path name = fs::path(path_).filename();
  if (name.empty() || name == "." || name == "-")
    throw InputError(fmt::format("{} is no name for a new folder", in_quotes(path)));
  if (fs::exists(path_, error) && !(fs::is_directory(path_, error) && fs::is_empty(path_, error)))
    throw InputError(printable(path) + ": it exists; remove it, or choose another name");
  if (!fs::create_directory(temporary_, error))
    throw IoError(fmt::format("{}: cannot make it: {}", printable(path), error.message()));
}

NewFolder::~NewFolder() {
  if (std::error_code ignored; !temporary_.empty()) fs::remove_all(temporary_, ignored);
}

void NewFolder::write(const std::string& name, std::string_view contents) const {
  write_new_file(path_of(name), contents);
}

void NewFolder::commit() {
  std::error_code error;
  fs::rename(temporary_, path_, error);
  if (error)
    throw IoError(fmt::format("{}: cannot make it: {}", printable(path_), error.message()));
  temporary_.clear();
}

void write_new_file(const std::string& path, std::string_view contents) {
  trace::OutputFile file(path, trace::FileKind::kOnce);
  file.write(contents);
  file.commit();
}

}  // namespace ibscope::updates
