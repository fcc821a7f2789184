#include <cstdio>
#include <memory>

#include "capture/devices.hpp"
#include "commands.hpp"

namespace ibscope::cli {
namespace {

std::string line_of(const capture::DeviceEntry& device) {
  std::string text = device.description;
  if (device.in_use) text += ", in use";
  if (!device.firmware.empty())
    text += fmt::format("; firmware {}, BusEngine {}", device.firmware, device.busengine);
  if (!device.protocol.empty()) text += "; taps " + device.protocol;
  if (!device.links.empty()) text += fmt::format("; links {}", fmt::join(device.links, " and "));
  if (!device.error.empty()) text += "; " + device.error;
  return fmt::format("{:<16}{}", device.name, text);
}

int print_devices(bool json) {
  const std::vector<capture::DeviceEntry> devices = capture::list_devices();
  if (json) {
    std::puts(analysis::dump(devices_json(devices)).c_str());
  } else {
    for (const capture::DeviceEntry& device : devices) std::puts(line_of(device).c_str());
  }
  return kDone;
}

}  // namespace

void add_devices(Command& root) {
  const auto json = std::make_shared<bool>();
  root.subcommand("devices", "List what 'record --device' can take")
      .flag("--json", "Print one JSON object", *json)
      .runs([json] { return print_devices(*json); });
}

}  // namespace ibscope::cli
