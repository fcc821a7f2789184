#pragma once

#include <string>

#include "capture/record_options.hpp"

// The file of `record --config`: TOML whose keys are the names of record's flags.
namespace ibscope::capture {

struct ConfigLine {
  std::string place;  // For messages
  GivenOption option;
};

// What a file of options, or a trace, has. It opens none of the files that those name.
std::vector<ConfigLine> read_config(const std::string& path);

// Sets the options that a file or a trace has, and that are not given yet. Throws InputError.
void load_config(const std::string& path, RecordOptions& options);
// Writes the options that are given.
void save_config(const std::string& path, const RecordOptions& options);

}  // namespace ibscope::capture
