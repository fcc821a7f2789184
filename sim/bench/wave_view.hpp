#pragma once

#include <string>

#include "ibscope/trigger/image.hpp"

namespace ibscope::sim {

// Writes, beside NAME.fst, the GTKWave save file NAME.gtkw and its table of state names,
// NAME.states. They show the sequencer in the program's own words.
void write_wave_view(const std::string& waves, const trigger::Program& program,
                     const trigger::Image& image);

}  // namespace ibscope::sim
