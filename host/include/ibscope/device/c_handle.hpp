#pragma once

#include <memory>

#include "ibscope/device/device.hpp"
#include "ibscope/ibscope.h"

namespace ibscope::device {

// Hands any Device, such as a simulation, to C code, which must close it.
ibscope_device* to_c_handle(std::unique_ptr<Device> device);

}  // namespace ibscope::device
