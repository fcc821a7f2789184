#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "ibscope/trace/output_file.hpp"

namespace ibscope::trace {

// The name that an output will have, and the rule on what it may replace there.
class OutputPlace {
 public:
  // Throws InputError if the rule forbids it.
  OutputPlace(const std::string& name, FileKind kind, OutputFile::Purpose purpose);
  OutputPlace(const OutputPlace&) = delete;
  OutputPlace& operator=(const OutputPlace&) = delete;
  ~OutputPlace();

  // Stdout, a pipe or a device: it is written directly.
  [[nodiscard]] bool is_stream() const { return is_stream_; }
  // Where symbolic links lead: to rename onto a link would replace the link, not the file.
  [[nodiscard]] const std::string& path() const { return path_; }
  // The file to replace, as it was at the start.
  [[nodiscard]] const std::optional<struct stat>& old_file() const { return old_file_; }
  // Whether that file has been changed, replaced or opened for writing since.
  [[nodiscard]] bool has_changed() const;

  // A trace is the default kind. Throws std::logic_error if a command has written something else
  // under it, so that a forgotten kind shows in the command's first test.
  void check_kind_of(const std::string& temporary) const;
  // Throws InputError if another run writes this temporary file.
  void refuse_rival(const std::string& temporary) const;
  // Throws InputError if this file, which the command reads, is the one to replace.
  void refuse_input(const struct stat& input, const std::string& name) const;

 private:
  void check_old_file() const;
  void check_command() const;
  [[noreturn]] void refuse(const std::string& why) const;

  std::string name_;
  std::string path_;
  std::string full_path_;
  FileKind kind_;
  bool is_stream_ = false;
  bool is_edit_;
  std::optional<struct stat> old_file_;
};

}  // namespace ibscope::trace
