#include "capture/record_config.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "analysis/json.hpp"
#include "ibscope/device/simulator.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/trace/reader.hpp"
#include "source/toml_file.hpp"

namespace ibscope::capture {
namespace {

namespace fs = std::filesystem;

// An option's text, with `change` applied to the relative path in it, if it has one.
std::string with_path_changed(const Option& option, std::string text, auto change) {
  std::size_t start = 0;
  std::size_t length = text.size();
  if (option.name == "device" && device::is_simulator_name(text)) {
    start = std::min(text.find(':'), text.size() - 1) + 1;
    length = text.find(',', start) - start;
  } else if (!option.value_name.starts_with("FILE")) {
    return text;
  }
  const fs::path path = text.substr(start, length);
  const bool is_ready_probe =
      option.name == "probe" && text.find_first_of("./") == std::string::npos;
  if (path.empty() || path == "-" || path.is_absolute() || is_ready_probe) return text;
  return text.replace(start, length, change(path).string());
}

std::string text_of_value(const toml::node& value, const std::string& place) {
  if (const auto text = value.value_exact<std::string>()) return *text;
  if (const auto number = value.value_exact<std::int64_t>()) return std::to_string(*number);
  if (const auto number = value.value_exact<double>()) return fmt::to_string(*number);
  if (const auto flag = value.value_exact<bool>()) return *flag ? "true" : "false";
  throw InputError(place + ": give a text, a number, true or false");
}

std::vector<ConfigLine> lines_of_toml(const std::string& path, const Options& known) {
  std::vector<std::string_view> names;
  for (const Option& option : known.all()) names.push_back(option.name);
  std::vector<ConfigLine> lines;
  for (const toml::table file = sim::read_toml_file(path); const auto& [key, value] : file) {
    const std::string place = fmt::format("{}:{}", printable(path), key.source().begin.line);
    std::string name = lower_case(key.str());
    std::ranges::replace(name, '_', '-');
    const auto option = std::ranges::find(known.all(), name, &Option::name);
    if (option == known.all().end())
      throw InputError(fmt::format("{}: {}", place, sim::describe_unknown_key(key.str(), names)));
    const toml::array one{value};
    for (const toml::node& each :
         value.is_array() && option->is_repeated ? *value.as_array() : one) {
      const auto from_here = [&path](const fs::path& named) {
        return fs::path(path).parent_path() / named;
      };
      lines.push_back(
          {place, {name, with_path_changed(*option, text_of_value(each, place), from_here)}});
    }
  }
  return lines;
}

// What was recorded and how, but not from which device or link.
std::vector<ConfigLine> lines_of_trace(const std::string& path) {
  trace::Reader reader(path);
  reader.description();
  const analysis::Json settings = analysis::parse_object(reader.metadata().settings);
  if (!settings.contains("mode"))
    throw InputError(printable(path) + ": this trace has no settings of 'ibscope record'");
  std::vector<ConfigLine> lines;
  const auto add = [&](const char* name, const std::string& text) {
    if (!text.empty()) lines.push_back({printable(path), {name, text}});
  };
  // A stream is what there is without a trigger, and must not keep a new one from ending the run.
  if (settings["mode"] != "stream" || !analysis::text_in(settings, "when").empty() ||
      !analysis::text_in(settings, "trigger").empty())
    add("mode", analysis::text_in(settings, "mode"));
  for (const char* name : {"when", "drop", "polarity", "lane-order"})
    add(name, analysis::text_in(settings, name));
  add("when", analysis::text_in(settings, "trigger"));
  for (const char* name : {"buffer", "segments", "count", "upload"}) {
    if (const std::uint64_t number = analysis::count_in(settings, name))
      add(name, std::to_string(number));
  }
  if (const std::uint64_t time_ns = analysis::count_in(settings, "duration_ns"))
    add("duration", fmt::format("{}ns", time_ns));
  if (const auto share = settings.value("position", analysis::Json()); share.is_number())
    add("position", fmt::format("{:.12g}%", 100 * share.get<double>()));
  if (settings.value("codes", analysis::Json()) == true) add("codes", "true");
  return lines;
}

bool is_trace_file(const std::string& path) {
  if (std::error_code absent; fs::exists(path, absent) && !fs::is_regular_file(path, absent))
    return false;
  trace::InputFile file(path);
  return !file.at_end() && !trace::looks_like_text(file.peek(64));
}

}  // namespace

std::vector<ConfigLine> read_config(const std::string& path) {
  RecordOptions unused;
  return is_trace_file(path) ? lines_of_trace(path) : lines_of_toml(path, record_options(unused));
}

void load_config(const std::string& path, RecordOptions& options) {
  std::set<std::string> overridden;
  for (const GivenOption& option : options.given) overridden.insert(option.name);
  if (options.when || options.trigger_file) overridden.insert({"when", "trigger"});
  if (!options.setup.replay.empty() || !options.script.empty())
    overridden.insert({"replay", "script"});
  const Options known = record_options(options);
  for (const auto& [place, option] : read_config(path)) {
    try {
      if (!overridden.contains(option.name)) known.set(option.name, option.text);
    } catch (const BadOption& error) {
      throw InputError(fmt::format("{}: {}", place, error.what()));
    }
  }
}

void save_config(const std::string& path, const RecordOptions& options) {
  RecordOptions copy = options;
  const Options known = record_options(copy);
  const fs::path folder = fs::absolute(path).parent_path();
  std::ostringstream lines;
  lines << "# " << trace::kSourceMark << ", for 'ibscope record --config'.\n";
  for (const Option& option : known.all()) {
    if (option.flag != nullptr && *option.flag) lines << option.name << " = true\n";
    toml::array values;
    for (const auto& [name, text] : options.given) {
      if (name != option.name) continue;
      values.push_back(with_path_changed(option, text, [&folder](const fs::path& file) {
        return fs::relative(fs::absolute(file), folder);
      }));
    }
    if (values.empty()) continue;
    const toml::node& value = option.is_repeated ? values : values.back();
    lines << option.name << " = " << toml::toml_formatter(value) << "\n";
  }
  trace::OutputFile file(path, trace::FileKind::kSource);
  file.write(lines.str());
  file.commit();
}

}  // namespace ibscope::capture
