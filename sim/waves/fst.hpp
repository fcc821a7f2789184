#pragma once

#include <sys/types.h>

#include <string>

#include "ibscope/descriptor.hpp"
#include "ibscope/trace/input_file.hpp"

namespace ibscope::sim {

// An FST file as the text of a VCD. The format's own reader trusts its input, so it runs in a
// forked process: whatever a damaged file does to it, we see only that the text ends.
class FstText {
 public:
  // Throws InputError, or IoError if the process cannot be started.
  FstText(const std::string& path, const trace::InputFile& file);
  FstText(const FstText&) = delete;
  FstText& operator=(const FstText&) = delete;
  ~FstText();

  // Once.
  trace::InputFile text();
  // At the end of the text. Throws DamagedFile if that was not the end of the file.
  void finish();

 private:
  std::string name_;
  Descriptor pipe_;
  pid_t converter_ = 0;
};

}  // namespace ibscope::sim
