#pragma once

#include "bench/setup.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/trigger/tables.hpp"

// For the commands that read a trigger without a device.
namespace ibscope::capture {

// Of a trace, or of a waveform with the setup's signals. Null if it has none. Throws InputError.
const protocol::Description* description_in_replay(const sim::Setup& setup);

// That of the default RTL, with the front end for the description if there is one.
trigger::Capacity capacity_for(const protocol::Description* description);

}  // namespace ibscope::capture
