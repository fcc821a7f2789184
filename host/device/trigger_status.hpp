#pragma once

#include "ibscope/device/device.hpp"
#include "ibscope/uapi.h"

namespace ibscope::device {

// Fills in the counters, states and keys, which only the program and its image can make sense of.
void add_trigger_status(const ibscope_ioc_status& raw, const trigger::Program& program,
                        const trigger::Image& image, Status& status);

}  // namespace ibscope::device
