#include "view/own_fields.hpp"

#include <map>

#include "capture/descriptions.hpp"
#include "ibscope/protocol/probe.hpp"
#include "ibscope/text.hpp"
#include "probe/ready_probes.hpp"
#include "traces/describe.hpp"

namespace ibscope::cli {

Json own_fields_json(const protocol::Description* description) {
  std::map<std::string, std::vector<std::string>, std::less<>> bad_values;
  Json of_probe;
  if (const probe::Description* const own = probe::Description::in(description)) {
    of_probe["period_ps"] = own->layout.period_ps;
    for (const probe::Channel& channel : own->layout.channels) {
      of_probe["channels"].push_back({{"name", channel.name},
                                      {"dir", channel.dir},
                                      {"is_stream", channel.is_stream},
                                      {"carries", channel.is_carrying}});
      for (const probe::Field& field : channel.fields) {
        for (const std::uint64_t value : field.bad_values)
          bad_values[channel.name + '.' + field.name].push_back(std::to_string(value));
      }
    }
  }
  Json fields = Json::array();
  for (const protocol::Field& field : fields_in(description)) {
    if (field.operand.bits == 0) continue;
    Json values = Json::object();
    for (const auto& [name, value] : field.values) values[std::to_string(value)] = name;
    fields.push_back({{"name", field.name},
                      {"type", type_of(field.format)},
                      {"bits", field.operand.bits},
                      {"values", values},
                      {"bad", bad_values[std::string(field.name)]}});
  }
  return {{"own_fields", fields}, {"probe", of_probe}};
}

std::string probe_in(const Request& request, const Folder& folder) {
  std::string name(trim(request.text("probe")));
  if (probe::is_ready_name(name)) return name;
  return "./" + folder.resolve(name).lexically_relative(folder.root()).string();
}

const protocol::Description* description_to_record(const Request& request, const Folder& folder) {
  if (request.text("replay").empty()) return nullptr;
  // The run will say what is wrong with these files.
  try {
    const std::filesystem::path replay = folder.resolve(request.text("replay"));
    if (std::error_code absent; !is_regular_file(replay, absent)) return nullptr;
    return capture::description_in_replay(
        {.replay = replay,
         .signals = {.probe = probe_in(request, folder), .prefix = request.text("prefix")}});
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace ibscope::cli
