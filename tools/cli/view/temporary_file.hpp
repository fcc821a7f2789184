#pragma once

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "ibscope/descriptor.hpp"

namespace ibscope::cli {

// A text that only this user can read, for as long as the object lasts.
class TemporaryFile {
 public:
  TemporaryFile(const std::string& suffix, const std::string& text)
      : path(std::filesystem::temp_directory_path() / ("ibscope-XXXXXX" + suffix)) {
    const Descriptor file(mkostemps(path.data(), static_cast<int>(suffix.size()), O_CLOEXEC));
    is_written = file && (std::ofstream(path) << text).flush();
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path.c_str()); }

  std::string path;
  bool is_written = false;
};

}  // namespace ibscope::cli
