// Wireshark's interface for capture programs. Each capture is an `ibscope record` into its pipe.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>

#include "capture/devices.hpp"
#include "commands.hpp"
#include "ibscope/trace/reader.hpp"
#include "record.hpp"

namespace ibscope::cli {
namespace {

namespace fs = std::filesystem;

// An option of `record` that Wireshark's dialog shows.
struct Setting {
  std::string_view name;
  std::string_view title;
  std::string_view type;
  std::string_view choices;  // The first stands for the default
  bool only_simulated = false;
};

constexpr std::array<Setting, 12> kSettings{{
    {"replay", "File that the simulated link carries", "fileselect", "", true},
    {"when", "Trigger, as in: nak then ack within 10us", "string"},
    {"trigger", "Trigger file", "fileselect"},
    {"drop", "Leave out what matches", "string"},
    {"mode", "Mode", "selector", "auto stream snapshot event manual"},
    {"buffer", "Buffer, such as 16MiB", "string"},
    {"position", "Share of the buffer before the trigger", "string"},
    {"count", "Stop after so many packets", "string"},
    {"duration", "Stop after so much link time", "string"},
    {"timing", "Timing of the replay", "selector", "keep packed", true},
    {"rate", "Rate of the simulated link", "selector", "sdr ddr qdr", true},
    {"width", "Width of the simulated link", "selector", "4x 1x", true},
}};

struct Call {
  bool lists = false;
  bool asks_link_type = false;
  bool asks_settings = false;
  bool captures = false;
  std::string interface, fifo, filter;
  std::map<std::string_view, std::string> values;
};

// By Wireshark's name for them, which becomes part of its preferences' names.
std::map<std::string, std::string> devices() {
  std::map<std::string, std::string> found;
  for (const capture::DeviceEntry& device : capture::find_devices()) {
    const std::string& name = device.name;
    std::string interface = name.starts_with("/dev/") ? name.substr(5) : "ibscope-" + name;
    std::ranges::replace_if(
        interface, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    found[interface] = name;
  }
  return found;
}

std::string device_of(const Call& call) {
  const auto known = devices();
  const auto found = known.find(call.interface);
  if (found == known.end())
    throw IoError(
        fmt::format("there is no device for the interface {}", in_quotes(call.interface)));
  return found->second;
}

void print_settings(const std::string& device) {
  int number = 0;
  for (const Setting& setting : kSettings) {
    if (setting.only_simulated && !capture::is_simulated(device)) continue;
    fmt::print("arg {{number={}}}{{call=--{}}}{{display={}}}{{type={}}}{}\n", number, setting.name,
               setting.title, setting.type,
               setting.name == "replay" ? "{required=true}{mustexist=true}" : "");
    for (const std::string_view choice :
         setting.choices.empty() ? std::vector<std::string_view>() : split(setting.choices, ' '))
      fmt::print("value {{arg={0}}}{{value={1}}}{{display={1}}}{{default={2}}}\n", number, choice,
                 setting.choices.starts_with(choice));
    ++number;
  }
}

// Wireshark colours its filter field by whether this prints anything.
int check_filter(const std::string& filter) {
  try {
    if (!trim(filter).empty()) trigger::Expression::parse(filter, "capture filter");
  } catch (const InputError& error) {
    fmt::print("{}\n", one_line(error.what()));
  }
  return kDone;
}

int record_into_fifo(Call call) {
  if (call.fifo.empty()) throw InputError("--capture needs --fifo");
  if (!trim(call.filter).empty()) {
    trigger::Expression::parse(call.filter, "capture filter");
    std::string& drop = call.values["drop"];
    drop =
        fmt::format("not ({}\n){}", call.filter, trim(drop).empty() ? "" : " or (" + drop + "\n)");
  }
  RecordCommand command;
  command.options.device = device_of(call);
  command.options.output = call.fifo;
  for (const auto& [name, value] : call.values) {
    if (!trim(value).empty() && value != "auto") command.options.set(name, value);
  }
  return run_record(command);
}

int answer(const Call& call) {
  if (call.captures) return record_into_fifo(call);
  if (call.lists) {
    fmt::print("extcap {{version={}}}\n", IBSCOPE_VERSION);
    for (const auto& [interface, device] : devices())
      fmt::print("interface {{value={}}}{{display=InfiniBand analyzer}}\n", interface);
  } else if (call.asks_link_type) {
    fmt::print("dlt {{number={}}}{{name=ERF}}{{display=InfiniBand in ERF}}\n", trace::kLinkTypeErf);
  } else if (call.asks_settings) {
    print_settings(device_of(call));
  } else {
    return check_filter(call.filter);
  }
  return kDone;
}

// Wireshark 4.0 looks in the first, later ones in the second.
std::vector<fs::path> personal_folders() {
  const char* const home = std::getenv("HOME");
  const char* const config = std::getenv("XDG_CONFIG_HOME");
  if (home == nullptr) throw InputError("HOME is not set; name Wireshark's extcap folder");
  return {(config != nullptr && *config != 0 ? fs::path(config) : fs::path(home) / ".config") /
              "wireshark/extcap",
          fs::path(home) / ".local/lib/wireshark/extcap"};
}

int install(const std::string& folder) {
  for (const fs::path& one : folder.empty() ? personal_folders() : std::vector<fs::path>{folder}) {
    const fs::path link = one / "ibscope";
    fs::create_directories(one);
    if (fs::is_symlink(link)) fs::remove(link);
    fs::create_symlink(fs::canonical("/proc/self/exe"), link);
    fmt::print("Linked {}\n", printable(link.string()));
  }
  return kDone;
}

}  // namespace

bool is_called_by_wireshark(std::span<char*> arguments) {
  return arguments.size() > 1 && (std::string_view(arguments[1]).starts_with("--extcap-") ||
                                  std::string_view(arguments[1]) == "--capture");
}

void add_wireshark_flags(Command& root) {
  const auto call = std::make_shared<Call>();
  root.flag("--extcap-interfaces", "", call->lists)
      .flag("--extcap-dlts", "", call->asks_link_type)
      .flag("--extcap-config", "", call->asks_settings)
      .flag("--capture", "", call->captures)
      .option("--extcap-version", "", "", [](const auto&) {})
      .option("--extcap-interface", "", "", store(call->interface))
      .option("--extcap-capture-filter", "", "", store(call->filter))
      .option("--fifo", "", "", store(call->fifo));
  for (const Setting& setting : kSettings)
    root.option(fmt::format("--{}", setting.name), "", "", store(call->values[setting.name]));
  root.runs([call] { return answer(*call); });
}

void add_extcap(Command& root) {
  const auto folder = std::make_shared<std::string>();
  Command parent = root.subcommand("extcap", "Let Wireshark and tshark capture from these devices");
  parent.subcommand("install", "Link this program into Wireshark's extcap folder")
      .option("FOLDER", "", "Another folder than your own", store(*folder))
      .runs([folder] { return install(*folder); });
}

}  // namespace ibscope::cli
