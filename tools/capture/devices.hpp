#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/json.hpp"
#include "ibscope/trigger/image.hpp"

namespace ibscope::capture {

// Something that RecordOptions::device can name. A text that is not known is empty.
struct DeviceEntry {
  std::string name;
  std::string kind;  // sim, model, kernel or usb
  std::string description;
  std::string slot;  // Of a PCI card
  bool in_use = false;
  std::string error;  // Why it cannot be opened

  // Only list_devices() fills these in.
  std::optional<trigger::Capacity> capacity;
  std::vector<std::string> links;  // The state of each direction
  std::string firmware;
  std::string busengine;
  std::string protocol;  // Of that BusEngine, as --protocol names it
};

// The simulated devices and the analyzers of this machine. None is opened.
std::vector<DeviceEntry> find_devices();
// Those of them that are not simulated, in order of name.
std::vector<DeviceEntry> find_analyzers();
// All of them, with what each says of itself. That does not disturb another program's recording.
std::vector<DeviceEntry> list_devices();

// As `ibscope devices --json` prints them.
analysis::Json devices_json(const std::vector<DeviceEntry>& devices);
analysis::Json capacity_json(const trigger::Capacity& capacity);

// Whether the name is that of a device that runs in this program.
bool is_simulated(const std::string& device);

}  // namespace ibscope::capture
