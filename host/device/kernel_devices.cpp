#include <algorithm>
#include <filesystem>
#include <fstream>

#include "ibscope/device/kernel.hpp"

namespace ibscope::device {

std::vector<KernelDevice> list_kernel_devices() {
  namespace fs = std::filesystem;
  std::vector<KernelDevice> devices;
  // The folder is absent without the module, and a card may go while it is being read.
  std::error_code absent;
  for (const fs::path& entry : fs::directory_iterator("/sys/class/ibscope", absent)) {
    KernelDevice& device = devices.emplace_back();
    device.path = "/dev" / entry.filename();
    device.slot = fs::read_symlink(entry / "device", absent).filename();
    std::ifstream(entry / "in_use") >> device.in_use;
  }
  std::ranges::sort(devices, {}, [](const KernelDevice& device) {
    return std::pair(device.path.size(), device.path);
  });
  return devices;
}

}  // namespace ibscope::device
