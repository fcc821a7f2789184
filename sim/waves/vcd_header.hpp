#pragma once

#include <string>
#include <vector>

#include "waves/vcd_declarations.hpp"

namespace ibscope::sim {

// A variable of a waveform that is all or part of a signal.
struct Binding {
  std::string code;        // What its changes call it
  std::size_t signal = 0;  // As SignalMap numbers them
  std::uint32_t low = 0;
  std::uint32_t bits = 0;
};

struct VcdHeader {
  // Reads up to the first change, and finds the interface. Throws InputError for a signal that is
  // needed and missing, or has the wrong width.
  static VcdHeader read(VcdWords& words, const SignalMap& map);

  TimeScale time_scale;
  VcdCodes codes;
  std::vector<Binding> bindings;
  std::vector<std::string> notices;
};

}  // namespace ibscope::sim
