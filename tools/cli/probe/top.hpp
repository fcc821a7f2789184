#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "probe/probe_file.hpp"

namespace ibscope::probe {

struct TopOptions {
  bool is_small = false;
  // These come from a waveform. Without one, they are parameters of the top.
  std::map<std::string, std::string> dimensions;  // Of each signal, such as "[31:0]"
  std::uint64_t period_ps = 0;
};

// The SystemVerilog module NAME_probe, which joins the file's signals to a BusEngine. Throws
// InputError.
std::string generate_top(const ProbeFile& file, const TopOptions& options);

}  // namespace ibscope::probe
