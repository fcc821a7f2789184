#pragma once

#include <string>

#include "ibscope/device/device.hpp"

namespace ibscope::trace {

// Reads an armed device until its run ends, and writes the trace. If the device fails, what has
// come is kept without replacing a file, and the IoError says where.
device::Status save(device::Device& device, const std::string& path);

}  // namespace ibscope::trace
