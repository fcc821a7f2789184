#pragma once

#include <filesystem>
#include <string>

#include "json.hpp"

namespace ibscope::cli {

// The folder that the user chose. The page names files from there, and reaches no others.
class Folder {
 public:
  explicit Folder(const std::filesystem::path& root) : root_(std::filesystem::canonical(root)) {}

  // Throws InputError for a name that leads out of it, by a link too. The file need not exist.
  [[nodiscard]] std::filesystem::path resolve(const std::string& name) const;
  [[nodiscard]] Json list(const std::string& name) const;
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  // Throws InputError unless a recording may be made under that name.
  void require_new_recording(const std::string& name) const;

 private:
  std::filesystem::path root_;
};

}  // namespace ibscope::cli
