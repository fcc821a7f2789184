#pragma once

#include <memory>

#include "ibscope/device/device.hpp"
#include "ibscope/update/controller.hpp"
#include "ibscope/usb/port.hpp"

namespace ibscope::usb {

// Any number may open an analyzer; the first to configure it has it until it is closed.
// Throws IoError, also if its images do not fit this library.
std::unique_ptr<device::Device> open_device(const std::shared_ptr<Port>& port);
std::unique_ptr<update::Controller> open_controller(const std::shared_ptr<Port>& port);

}  // namespace ibscope::usb
