#include <cstdio>
#include <memory>

#include "commands.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/usb/port.hpp"
#include "json.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

Json entry(std::string_view name, std::string_view kind, std::string_view description) {
  return {{"name", name},       {"kind", kind},    {"description", description},
          {"slot", Json()},     {"in_use", false}, {"links", Json()},
          {"capacity", Json()}, {"error", Json()}, {"firmware", Json()},
          {"busengine", Json()}};
}

// Looking does not disturb a capture that another program is making.
void look_at(Json& analyzer) {
  try {
    const auto device = device::open_analyzer(analyzer["name"]);
    const device::Status status = device->status();
    analyzer["capacity"] = capacity_json(device->info().capacity);
    for (const device::DirectionStatus& direction : status.directions)
      analyzer["links"].push_back(describe(direction.link));
    if (device->info().firmware_version.empty()) return;
    analyzer["firmware"] = device->info().firmware_version;
    analyzer["busengine"] = device->info().busengine_version;
  } catch (const IoError& error) {
    analyzer["error"] = error.what();
  }
}

Json card_entry(const device::KernelDevice& card) {
  Json result = entry(card.path, "kernel", "PCI card " + card.slot);
  result["slot"] = card.slot;
  result["in_use"] = card.in_use;
  look_at(result);
  return result;
}

Json usb_entry(const usb::Listing& listing) {
  Json result = entry(listing.name, "usb", "USB " + listing.place);
  result["in_use"] = listing.in_use;
  if (listing.error.empty()) {
    look_at(result);
  } else {
    result["error"] = listing.error;
  }
  return result;
}

std::string line_of(const Json& device) {
  std::string text = device["description"];
  if (device["in_use"]) text += ", in use";
  if (!device["firmware"].is_null()) {
    text += fmt::format("; firmware {}, BusEngine {}", device["firmware"].get<std::string>(),
                        device["busengine"].get<std::string>());
  }
  if (!device["links"].is_null())
    text += fmt::format("; links {}",
                        fmt::join(device["links"].get<std::vector<std::string>>(), " and "));
  if (!device["error"].is_null()) text += "; " + device["error"].get<std::string>();
  return fmt::format("{:<16}{}", device["name"].get<std::string>(), text);
}

int list_devices(bool json) {
  Json devices = Json::array();
#ifdef IBSCOPE_SIM
  devices.push_back(entry("sim", "sim", "The Verilated RTL"));
#endif
  devices.push_back(entry("model", "model", "The reference model"));
  for (Json& simulated : devices) simulated["capacity"] = capacity_json({});
  for (const device::KernelDevice& card : device::list_kernel_devices())
    devices.push_back(card_entry(card));
  for (const usb::Listing& listing : usb::list_analyzers()) devices.push_back(usb_entry(listing));

  if (json) {
    std::puts(dump(Json{{"devices", devices}}).c_str());
  } else {
    for (const Json& device : devices) std::puts(line_of(device).c_str());
  }
  return kDone;
}

}  // namespace

void add_devices(Command& root) {
  const auto json = std::make_shared<bool>();
  root.subcommand("devices", "List what 'record --device' can take")
      .flag("--json", "Print one JSON object", *json)
      .runs([json] { return list_devices(*json); });
}

}  // namespace ibscope::cli
