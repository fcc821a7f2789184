#include "capture/trigger_cases.hpp"

#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "capture/descriptions.hpp"
#include "ibscope/units.hpp"
#include "probe/ready_probes.hpp"
#include "source/toml_file.hpp"

namespace ibscope::capture {
namespace {

namespace fs = std::filesystem;

using CaseKeys = std::span<const std::string_view>;
using TriggersByName = std::map<std::pair<std::string, const protocol::Description*>,
                                std::shared_ptr<const TestedTrigger>>;

constexpr std::string_view kCaseFileEnding = ".cases.toml";

// A case takes one key of each of these three groups.
constexpr std::array<std::string_view, 2> kTriggerKeys{"trigger", "when"};
constexpr std::array<std::string_view, 3> kTrafficKeys{"capture", "script", "generate"};
constexpr std::array<std::string_view, 3> kOutcomeKeys{"fires", "frame", "between"};
constexpr std::array<std::string_view, 3> kOptionalKeys{"args", "record", "device"};

constexpr std::array<std::string_view, 2> kSimulatedDevices{"model", "sim"};
constexpr std::array<std::string_view, 4> kFlagsWithPaths{"inputs", "signals", "topology", "ibnl"};

bool is_among(std::string_view key, CaseKeys keys) { return std::ranges::count(keys, key) != 0; }

// The flags of `record` that describe the link. The others are the test's own business.
std::vector<std::string> link_flag_names() {
  RecordOptions unused;
  const Options flags = record_options(unused);
  std::vector<std::string> names{"protocol", "duration", "polarity", "lane-order"};
  for (const Option& flag : flags.all()) {
    if (flag.heading.starts_with("Simulated") && flag.name != "replay" && flag.name != "script" &&
        flag.name != "waves")
      names.push_back(flag.name);
  }
  return names;
}

// A key and its value.
struct CaseSetting {
  std::string_view key;
  const toml::node& value;
};

class CaseFile {
 public:
  CaseFile(std::string path, TriggersByName& triggers)
      : path_(std::move(path)), triggers_(triggers), top_(parse()) {}

  void add_cases_to(std::vector<TriggerCase>& cases) {
    check_keys(top_, "case");
    const toml::node* const list = top_.get("case");
    if (list == nullptr) throw InputError(printable(path_) + ": it has no [[case]]");
    if (!list->is_array_of_tables()) refuse(*list, "each case must start with [[case]]");
    std::set<std::string> names;
    for (const toml::node& table : *list->as_array()) {
      cases.push_back(read_case(*table.as_table()));
      if (!names.insert(cases.back().name).second)
        refuse(table, fmt::format("an earlier case is named {} too", in_quotes(cases.back().name)));
    }
  }

 private:
  [[nodiscard]] toml::table parse() const {
    if (path_.ends_with(".trigger"))
      throw InputError(printable(path_) + ": this is a trigger; give its .cases.toml file");
    return sim::read_toml_file(path_);
  }

  [[nodiscard]] std::string place_of(const toml::node& node) const {
    return fmt::format("{}:{}", printable(path_), node.source().begin.line);
  }

  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", place_of(node), cause));
  }

  [[noreturn]] void refuse(const CaseSetting& setting, std::string_view cause) const {
    refuse(setting.value, fmt::format("{}: {}", printable(setting.key), cause));
  }

  // Gives what `read` gives. Its InputError gets the setting's place.
  template <typename Read>
  auto at(const CaseSetting& setting, Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      refuse(setting, error.what());
    }
  }

  void check_keys(const toml::table& table, std::string_view own_key) const {
    std::vector<std::string_view> known{own_key};
    for (const CaseKeys group :
         std::array<CaseKeys, 4>{kTriggerKeys, kTrafficKeys, kOutcomeKeys, kOptionalKeys})
      known.insert(known.end(), group.begin(), group.end());
    for (const auto& [key, value] : table) {
      if (!is_among(key.str(), known)) refuse(value, sim::describe_unknown_key(key.str(), known));
    }
  }

  // The one of these keys that the case has, or else the top of the file.
  [[nodiscard]] std::optional<CaseSetting> find(const toml::table& own, CaseKeys keys) const {
    std::optional<CaseSetting> found;
    for (const toml::table* const table : {&own, &top_}) {
      for (const std::string_view key : keys) {
        const toml::node* const value = table->get(key);
        if (value == nullptr) continue;
        if (found) refuse(*value, fmt::format("give '{}' or '{}', not both", found->key, key));
        found.emplace(CaseSetting{key, *value});
      }
      if (found) break;
    }
    return found;
  }

  [[nodiscard]] std::optional<CaseSetting> find(const toml::table& own,
                                                std::string_view key) const {
    return find(own, CaseKeys(&key, 1));
  }

  [[nodiscard]] CaseSetting require(const toml::table& own, CaseKeys keys) const {
    const auto found = find(own, keys);
    if (!found) refuse(own, fmt::format("the case needs '{}'", fmt::join(keys, "' or '")));
    return *found;
  }

  [[nodiscard]] std::string text_of(const CaseSetting& setting) const {
    const auto text = setting.value.value_exact<std::string>();
    if (!text) refuse(setting, "it must be text in quotes");
    if (text->empty()) refuse(setting, "it is empty");
    if (text->find('\0') != std::string::npos) refuse(setting, "it has a zero byte");
    return *text;
  }

  [[nodiscard]] std::string path_of(const CaseSetting& setting) const {
    const fs::path path = fs::path(path_).parent_path() / text_of(setting);
    if (std::error_code error; !fs::is_regular_file(path, error) && setting.key != "ibnl") {
      // A pipe would be empty for the second device.
      refuse(setting, fmt::format("{}: {}", printable(path.string()),
                                  error ? error.message() : "it is no regular file"));
    }
    return path == "-" ? "./-" : path.string();
  }

  // A value as a command line would have it, or each value of a list.
  [[nodiscard]] std::vector<std::string> words_of(const CaseSetting& setting) const {
    std::vector<std::string> words;
    const auto add = [&](const toml::node& value) {
      if (const auto number = value.value_exact<std::int64_t>()) {
        words.push_back(fmt::to_string(*number));
      } else if (const auto real = value.value_exact<double>()) {
        words.push_back(fmt::to_string(*real));
      } else if (const auto flag = value.value_exact<bool>()) {
        words.push_back(fmt::to_string(*flag));
      } else if (value.is_string()) {
        const std::string text = text_of({setting.key, value});
        const bool is_path = is_among(setting.key, kFlagsWithPaths) ||
                             (setting.key == "probe" && !probe::is_ready_name(text));
        words.push_back(is_path ? path_of({setting.key, value}) : text);
      } else {
        refuse(setting, "it must be text, a number, true or false, or a list of those");
      }
    };
    if (const toml::array* const list = setting.value.as_array()) {
      std::for_each(list->begin(), list->end(), add);
    } else {
      add(setting.value);
    }
    return words;
  }

  // The case's flags under this key, and those at the top of the file that it does not replace.
  [[nodiscard]] std::vector<CaseSetting> flags_of(const toml::table& own,
                                                  std::string_view key) const {
    std::vector<CaseSetting> flags;
    for (const toml::table* const table : {&own, &top_}) {
      const toml::node* const value = table->get(key);
      if (value == nullptr) continue;
      if (!value->is_table())
        refuse({key, *value}, "it must be a table of flags, such as { seed = 2, rate = \"qdr\" }");
      for (const auto& [name, flag] : *value->as_table()) {
        if (std::ranges::count(flags, name.str(), &CaseSetting::key) == 0)
          flags.push_back({name.str(), flag});
      }
    }
    return flags;
  }

  // That of a capture, which for a waveform follows from the case's flags.
  static const protocol::Description* description_of(const TriggerCase& one) {
    if (one.traffic.source != CaseTraffic::Source::kCapture) return nullptr;
    sim::Setup setup = one.link.setup;
    setup.replay = one.traffic.path;
    setup.protocol = one.link.protocol;
    try {
      return description_in_replay(setup);
    } catch (const InputError& error) {
      // Without signals' names, it is the run of that one case that fails.
      if (setup.signals.empty()) return nullptr;
      throw InputError(fmt::format("{}: {}", one.traffic.place, error.what()));
    }
  }

  std::shared_ptr<const TestedTrigger> read_trigger(const CaseSetting& setting,
                                                    const protocol::Description* description) {
    const bool is_file = setting.key == "trigger";
    const std::string name = is_file ? path_of(setting) : text_of(setting);
    auto& known =
        triggers_[{is_file ? "file " + fs::canonical(name).string() : "when " + name, description}];
    if (known) return known;
    return known = at(setting, [&] {
             auto program = is_file ? trigger::Program::load(name, description)
                                    : trigger::Program::parse(name, "sequence", description);
             trigger::compile(program, capacity_for(description));
             return std::make_shared<TestedTrigger>(TestedTrigger{name, std::move(program)});
           });
  }

  [[nodiscard]] CaseTraffic read_traffic(const toml::table& own) const {
    const CaseSetting setting = require(own, kTrafficKeys);
    CaseTraffic traffic{.place = place_of(setting.value)};
    if (const toml::node* const args = own.get("args"); args != nullptr && setting.key != "script")
      refuse(*args, "'args' is for a script");
    if (setting.key == "generate") {
      traffic.source = CaseTraffic::Source::kGenerate;
      for (const CaseSetting& flag : flags_of(own, setting.key)) {
        for (const std::string& word : words_of(flag))
          traffic.words.push_back(fmt::format("--{}={}", flag.key, word));
      }
      return traffic;
    }
    traffic.path = path_of(setting);
    if (setting.key == "script") {
      traffic.source = CaseTraffic::Source::kScript;
      if (const auto args = find(own, "args")) traffic.words = words_of(*args);
    }
    return traffic;
  }

  [[nodiscard]] RecordOptions read_link(const toml::table& own) const {
    static const std::vector<std::string> kNames = link_flag_names();
    RecordOptions link;
    for (const CaseSetting& flag : flags_of(own, "record")) {
      if (std::ranges::count(kNames, flag.key) == 0) {
        refuse(flag.value, fmt::format("record: a case cannot set {}; it can set {}",
                                       in_quotes(flag.key), fmt::join(kNames, ", ")));
      }
      for (const std::string& word : words_of(flag))
        at({"record", flag.value}, [&] { link.set(flag.key, word); });
    }
    return link;
  }

  [[nodiscard]] Expectation read_expectation(const CaseSetting& setting) const {
    if (setting.key == "fires") {
      const auto fires = setting.value.value_exact<bool>();
      if (!fires) refuse(setting, "it must be true or false, without quotes");
      return {.fires = *fires};
    }
    if (setting.key == "frame") {
      const std::int64_t frame = setting.value.value_exact<std::int64_t>().value_or(0);
      if (frame < 1) refuse(setting, "it must be a whole number from 1 on, without quotes");
      return {.frame = frame};
    }
    const toml::array* const ends = setting.value.as_array();
    if (ends == nullptr || ends->size() != 2 || !ends->is_homogeneous(toml::node_type::string))
      refuse(setting, R"(it must be two times, such as ["20us", "21us"])");
    const auto time_ns = [&](std::size_t end) {
      const std::string text = text_of({setting.key, (*ends)[end]});
      return at(setting, [&] { return parse_time_ns(text); });
    };
    const Expectation::Times times{time_ns(0), time_ns(1)};
    if (times.earliest_ns > times.latest_ns) refuse(setting, "the earlier time must come first");
    return {.between = times};
  }

  TriggerCase read_case(const toml::table& own) {
    check_keys(own, "name");
    TriggerCase one{.file = path_, .line = own.source().begin.line};
    one.name = text_of(require(own, std::array<std::string_view, 1>{"name"}));
    const CaseSetting trigger = require(own, kTriggerKeys);
    one.traffic = read_traffic(own);
    one.link = read_link(own);
    one.trigger = read_trigger(trigger, description_of(one));
    one.expected = read_expectation(require(own, kOutcomeKeys));
    if (const auto device = find(own, "device")) {
      const std::string text = text_of(*device);
      one.device =
          kSimulatedDevices[at(*device, [&] { return parse_choice(text, kSimulatedDevices); })];
    }
    return one;
  }

  std::string path_;
  TriggersByName& triggers_;
  toml::table top_;
};

std::vector<std::string> case_files_at(const std::string& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    // Editors and macOS leave hidden files beside the real ones.
    const std::string name = entry->path().filename();
    if (name.starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (lower_case(name).ends_with(kCaseFileEnding)) {
      files.push_back(entry->path());
    }
  }
  if (error) throw InputError(fmt::format("{}: {}", printable(path), error.message()));
  if (files.empty())
    throw InputError(fmt::format("{}: it has no file *{}", printable(path), kCaseFileEnding));
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<TriggerCase> load_trigger_cases(const std::vector<std::string>& paths) {
  std::vector<TriggerCase> cases;
  TriggersByName triggers;
  for (const std::string& path : paths) {
    for (const std::string& file : case_files_at(path))
      CaseFile(file, triggers).add_cases_to(cases);
  }
  return cases;
}

}  // namespace ibscope::capture
