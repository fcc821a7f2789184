#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::cli {

// A folder that only this user can read. It is made on first use, and removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    if (std::error_code ignored; !path_.empty()) std::filesystem::remove_all(path_, ignored);
  }

  // A path in the folder that has not been given before. Throws IoError.
  std::string new_path(std::string_view suffix) {
    if (path_.empty()) {
      std::string name = std::filesystem::temp_directory_path() / "ibscope-XXXXXX";
      if (mkdtemp(name.data()) == nullptr)
        throw IoError(fmt::format("{}: {}", printable(name), std::strerror(errno)));
      path_ = name;
    }
    return fmt::format("{}/{}{}", path_, ++files_, suffix);
  }

  [[nodiscard]] bool holds(const std::string& path) const {
    return !path_.empty() && path.starts_with(path_);
  }

 private:
  std::string path_;
  unsigned files_ = 0;
};

}  // namespace ibscope::cli
