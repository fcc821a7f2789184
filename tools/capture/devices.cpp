#include "capture/devices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/device/kernel.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "ibscope/usb/port.hpp"
#include "source/traffic_source.hpp"

namespace ibscope::capture {
namespace {

void look_at(DeviceEntry& entry) {
  try {
    const auto device = device::open_analyzer(entry.name);
    const protocol::FrontEnd& front_end = protocol::front_end(device->info().protocol);
    entry.protocol = front_end.name;
    for (const device::DirectionStatus& direction : device->status().directions)
      entry.links.push_back(front_end.describe_link(direction.link));
    entry.capacity = device->info().capacity;
    entry.firmware = device->info().firmware_version;
    entry.busengine = device->info().busengine_version;
  } catch (const IoError& error) {
    entry.error = error.what();
  }
}

}  // namespace

std::vector<DeviceEntry> find_devices() {
  std::vector<DeviceEntry> found;
  found.push_back({"sim", "sim", "The Verilated RTL"});
  found.push_back({"model", "model", "The reference model"});
  for (const device::KernelDevice& card : device::list_kernel_devices())
    found.push_back({card.path, "kernel", "PCI card " + card.slot, card.slot, card.in_use});
  for (const usb::Listing& one : usb::list_analyzers())
    found.push_back({one.name, "usb", "USB " + one.place, "", one.in_use, one.error});
  return found;
}

std::vector<DeviceEntry> find_analyzers() {
  std::vector<DeviceEntry> found = find_devices();
  std::erase_if(found, [](const DeviceEntry& one) { return is_simulated(one.name); });
  std::ranges::sort(found, {}, &DeviceEntry::name);
  return found;
}

std::vector<DeviceEntry> list_devices() {
  std::vector<DeviceEntry> found = find_devices();
  for (DeviceEntry& entry : found) {
    if (is_simulated(entry.name)) {
      entry.capacity = trigger::Capacity{};
    } else if (entry.error.empty()) {
      look_at(entry);
    }
  }
  return found;
}

analysis::Json devices_json(const std::vector<DeviceEntry>& devices) {
  using analysis::Json;
  const auto known = [](const auto& value) { return value.empty() ? Json() : Json(value); };
  Json list = Json::array();
  for (const DeviceEntry& one : devices) {
    list.push_back({{"name", one.name},
                    {"kind", one.kind},
                    {"description", one.description},
                    {"slot", known(one.slot)},
                    {"in_use", one.in_use},
                    {"links", known(one.links)},
                    {"capacity", one.capacity ? capacity_json(*one.capacity) : Json()},
                    {"error", known(one.error)},
                    {"firmware", known(one.firmware)},
                    {"busengine", known(one.busengine)},
                    {"protocol", known(one.protocol)}});
  }
  return {{"devices", list}};
}

analysis::Json capacity_json(const trigger::Capacity& capacity) {
  return {{"comparators", capacity.comparators},
          {"gates", capacity.gates},
          {"terms", capacity.terms},
          {"events", capacity.events},
          {"states", capacity.states},
          {"counters", capacity.counters},
          {"timers", capacity.timers},
          {"values", capacity.values},
          {"tables", capacity.tables},
          {"keys", capacity.keys},
          {"windows", capacity.windows},
          {"pairs", capacity.pairs},
          {"patterns", capacity.patterns}};
}

bool is_simulated(const std::string& device) {
  return lower_case(device) == "sim" || lower_case(device) == "model";
}

}  // namespace ibscope::capture
