#include <cstdio>
#include <memory>

#include "commands.hpp"
#include "ibscope/device/kernel.hpp"
#include "json.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

Json entry(std::string_view name, std::string_view kind, std::string_view description) {
  return {{"name", name},    {"kind", kind},    {"description", description}, {"slot", Json()},
          {"in_use", false}, {"links", Json()}, {"capacity", Json()},         {"error", Json()}};
}

Json capacity_json(const trigger::Capacity& capacity) {
  return {{"comparators", capacity.comparators},
          {"gates", capacity.gates},
          {"terms", capacity.terms},
          {"events", capacity.events},
          {"states", capacity.states},
          {"counters", capacity.counters},
          {"timers", capacity.timers},
          {"values", capacity.values}};
}

// Looking does not disturb a capture that another program is making.
Json card_entry(const device::KernelDevice& card) {
  Json result = entry(card.path, "kernel", "PCI card " + card.slot);
  result["slot"] = card.slot;
  result["in_use"] = card.in_use;
  try {
    const auto device = device::open_kernel_device(card.path);
    const device::Status status = device->status();
    result["capacity"] = capacity_json(device->info().capacity);
    for (const device::DirectionStatus& direction : status.directions)
      result["links"].push_back(describe(direction.link));
  } catch (const IoError& error) {
    result["error"] = error.what();
  }
  return result;
}

std::string line_of(const Json& device) {
  std::string text = device["description"];
  if (device["in_use"]) text += ", in use";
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
