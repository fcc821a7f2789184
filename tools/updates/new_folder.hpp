#pragma once

#include <string>
#include <string_view>

namespace ibscope::updates {

// A folder that appears whole or not at all: it is filled beside its place, and then renamed.
class NewFolder {
 public:
  // Throws InputError if anything but an empty folder has that name.
  explicit NewFolder(const std::string& path);
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;
  ~NewFolder();

  // Where a file of that name goes until commit().
  [[nodiscard]] std::string path_of(const std::string& name) const {
    return temporary_ + "/" + name;
  }
  void write(const std::string& name, std::string_view contents) const;
  void commit();

 private:
  std::string path_;
  std::string temporary_;
};

// Writes a file that replaces no other.
void write_new_file(const std::string& path, std::string_view contents);

}  // namespace ibscope::updates
