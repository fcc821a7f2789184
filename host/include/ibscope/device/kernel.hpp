#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ibscope/device/device.hpp"

namespace ibscope::device {

// A card that the kernel driver has bound.
struct KernelDevice {
  std::string path;  // Such as /dev/ibscope0
  std::string slot;  // Its PCI address
  bool in_use = false;
};

// In the order of their numbers. It opens nothing, so it needs no rights.
std::vector<KernelDevice> list_kernel_devices();

// Throws IoError. Any number may open a card; the first to configure it has it until it is closed.
std::unique_ptr<Device> open_kernel_device(const std::string& path);

}  // namespace ibscope::device
