// Reads a probe file. What needs the signals' widths is checked later, in widths.cpp.
#include "probe/probe_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trigger/expression.hpp"
#include "probe/ready_probes.hpp"
#include "source/toml_file.hpp"

namespace ibscope::probe {
namespace {

// A key, in lower case, with its value and its place.
struct Setting {
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}: {}", place, printable(key), cause));
  }

  // Gives what `read` gives. Its InputError gets this place.
  template <typename Read>
  auto at(Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  [[nodiscard]] Setting with(const toml::node& node, std::string name) const {
    return {std::move(name), &node, file, fmt::format("{}:{}", file, node.source().begin.line)};
  }

  // Those of a table, in the order of the file. With `known`, no other key may be there.
  [[nodiscard]] std::vector<Setting> members(std::span<const std::string_view> known = {}) const {
    if (!value->is_table()) refuse("it must be a table, such as { name = \"value\" }");
    std::vector<Setting> all;
    for (const auto& [name, node] : *value->as_table()) all.push_back(with(node, lower_case(name)));
    std::ranges::stable_sort(all, {}, [](const Setting& one) {
      return std::pair(one.value->source().begin.line, one.value->source().begin.column);
    });
    std::set<std::string_view> seen;
    for (const Setting& one : all) {
      if (!known.empty() && std::ranges::count(known, one.key) == 0)
        throw InputError(
            fmt::format("{}: {}", one.place, sim::describe_unknown_key(one.key, known)));
      if (!seen.insert(one.key).second) one.refuse("it is given twice; letter case does not count");
    }
    return all;
  }

  // The elements of a list, or else the one value.
  [[nodiscard]] std::vector<Setting> elements() const {
    if (!value->is_array()) return {*this};
    std::vector<Setting> all;
    for (const toml::node& node : *value->as_array()) all.push_back(with(node, key));
    return all;
  }

  [[nodiscard]] std::string text() const {
    if (!value->is_string()) refuse("it must be text in quotes");
    return value->value_or(std::string());
  }

  [[nodiscard]] std::uint64_t number() const {
    const std::int64_t given = value->value_exact<std::int64_t>().value_or(-1);
    if (given < 0) refuse("it must be a whole number from 0 on, without quotes");
    return static_cast<std::uint64_t>(given);
  }

  [[nodiscard]] bool is_false() const { return value->value_exact<bool>() == false; }

  [[nodiscard]] std::string name_in(std::string_view given) const {
    std::string name = lower_case(given);
    if (protocol::is_name(name)) return name;
    refuse(fmt::format("{} is no name: up to {} letters, digits and _, with no digit first",
                       in_quotes(given), protocol::kLongestName));
  }

  // A list is its signals side by side, the first one highest.
  [[nodiscard]] Wires wires() const {
    Wires result{.place = place};
    for (const Setting& element : elements()) {
      const std::string given = element.text();
      std::ranges::move(element.at([&] { return sim::Wiring::parse(given); }).parts,
                        std::back_inserter(result.wiring.parts));
    }
    if (result.wiring.parts.empty() || result.wiring.parts.size() > kMostFieldBits)
      refuse(fmt::format("it needs from 1 to {} signals", kMostFieldBits));
    return result;
  }

  std::string key;
  const toml::node* value;
  std::string file;
  std::string place;
};

void require_free(const std::string& name, const Setting& setting) {
  if (protocol::find_field(name) != nullptr || protocol::find_opcode(name) ||
      trigger::is_reserved_word(name))
    setting.refuse(fmt::format("{} has a meaning already; choose another name", in_quotes(name)));
}

std::vector<std::uint64_t> bad_values(const Setting& list, const Field& field) {
  std::vector<std::uint64_t> values;
  for (const Setting& one : list.elements()) {
    const auto named = std::ranges::find(field.values, lower_case(one.value->value_or("")),
                                         &protocol::ValueName::name);
    if (named == field.values.end() && one.value->is_string())
      one.refuse(fmt::format("{} has no value {}", field.name, in_quotes(one.text())));
    values.push_back(named != field.values.end() ? named->value : one.number());
  }
  return values;
}

void read_field(const Setting& setting, Field& field, Wires& wires) {
  if (!setting.value->is_table()) {
    wires = setting.wires();
    return;
  }
  std::optional<Setting> bad;
  for (const Setting& one :
       setting.members(std::to_array<std::string_view>({"signal", "values", "bad"}))) {
    if (one.key == "signal") wires = one.wires();
    if (one.key == "bad") bad = one;
    if (one.key != "values") continue;
    field.values.clear();
    for (const Setting& value : one.members())
      field.values.push_back({value.name_in(value.key), value.number()});
  }
  if (bad) field.bad_values = bad_values(*bad, field);
  if (wires.wiring.parts.empty()) setting.refuse("it needs 'signal'");
}

void read_fields(const Setting& table, WiredChannel& wired) {
  std::vector<Field>& fields = wired.channel.fields;
  for (const Setting& setting : table.members()) {
    const std::string name = setting.name_in(setting.key);
    require_free(wired.channel.name + '.' + name, setting);
    const auto number =
        static_cast<std::ptrdiff_t>(wired.channel.find(name).value_or(fields.size()));
    if (number == std::ssize(fields)) {
      fields.push_back({name});
      wired.fields.emplace_back();
    }
    if (setting.is_false()) {
      fields.erase(fields.begin() + number);
      wired.fields.erase(wired.fields.begin() + number);
    } else {
      read_field(setting, fields[number], wired.fields[number]);
    }
    if (fields.size() > kMostFields)
      setting.refuse(fmt::format("a channel can have at most {} fields", kMostFields));
  }
}

// A list has names that both channels have. A table has own names, and the others' as values.
std::vector<std::pair<std::string, std::string>> key_of(const Setting& setting) {
  std::vector<std::pair<std::string, std::string>> key;
  const bool is_table = setting.value->is_table();
  for (const Setting& one : is_table ? setting.members() : setting.elements())
    key.emplace_back(one.name_in(is_table ? one.key : one.text()), one.name_in(one.text()));
  return key;
}

class ProbeReader {
 public:
  ProbeFile read(const sim::SignalNames& names) {
    const std::string path = path_of_probe(names.probe);
    file_.path = path;
    read_file(path, 0);
    if (!names.prefix.empty()) prefix_ = names.prefix;
    if (!names.clock.empty()) file_.clock = {sim::Wiring::parse(names.clock), "--probe-clock"};
    if (!names.scope.empty()) file_.scope = names.scope;
    for (const auto& [lacks, what] :
         {std::pair(file_.name.empty(), "'name'"),
          {file_.clock.wiring.parts.empty(), "'clock'"},
          {file_.channels.empty(), "a channel, such as [channels.ar]"}}) {
      if (lacks) throw InputError(fmt::format("{}: it needs {}", printable(path), what));
    }
    for (WiredChannel& wired : file_.channels) check(wired);
    name_signals();
    return std::move(file_);
  }

 private:
  static constexpr int kDeepestLike = 8;

  void read_file(const std::string& path, int depth) {
    const toml::table table = sim::read_toml_file(path);
    const std::vector<Setting> settings =
        Setting{"", &table, printable(path), printable(path)}.members(
            std::to_array<std::string_view>({"like", "name", "clock", "reset", "scope", "prefix",
                                             "optional", "signals", "channels"}));
    if (const auto like = std::ranges::find(settings, "like", &Setting::key);
        like != settings.end()) {
      if (depth == kDeepestLike) like->refuse("the files are like each other in a circle");
      const std::string other = like->text();
      read_file(
          like->at([&] { return path_of_probe(other, std::filesystem::path(path).parent_path()); }),
          depth + 1);
    }
    for (const Setting& setting : settings) take(setting);
  }

  void take(const Setting& setting) {
    const std::string& key = setting.key;
    if (key == "name") file_.name = setting.name_in(setting.text());
    if (key == "clock") file_.clock = setting.wires();
    if (key == "reset")
      file_.reset = setting.is_false() ? std::nullopt : std::optional(setting.wires());
    if (key == "scope") file_.scope = setting.text();
    if (key == "prefix") prefix_ = setting.text();
    if (key == "optional") {
      for (const Setting& one : setting.elements()) optional_.insert(lower_case(one.text()));
    } else if (key == "signals") {
      for (const Setting& one : setting.members()) renamed_[one.key] = one.wires();
    } else if (key == "channels") {
      for (const Setting& one : setting.members()) take_channel(one);
    }
  }

  // One that an earlier file has is changed, or with `false` left out.
  void take_channel(const Setting& table) {
    const std::string name = table.name_in(table.key);
    require_free(name, table);
    std::vector<WiredChannel>& all = file_.channels;
    auto wired = std::ranges::find(all, name, [](const auto& one) { return one.channel.name; });
    if (wired == all.end()) wired = all.insert(wired, {.channel = {name}, .place = table.place});
    if (table.is_false()) {
      all.erase(wired);
      return;
    }
    if (all.size() > kMostChannels)
      table.refuse(fmt::format("a probe can have at most {} channels", kMostChannels));
    for (const Setting& setting : table.members(
             std::to_array<std::string_view>({"when", "dir", "fields", "data", "keep", "last",
                                              "carries", "answers", "key", "until", "optional"}))) {
      places_[name + '.' + setting.key] = setting.place;
      take(setting, *wired);
    }
  }

  void take(const Setting& setting, WiredChannel& wired) {
    const std::string& key = setting.key;
    const auto wires = [&] {
      return setting.is_false() ? std::nullopt : std::optional(setting.wires());
    };
    const auto answers = [&]() -> Answers& {
      return wired.channel.answers ? *wired.channel.answers : wired.channel.answers.emplace();
    };
    if (key == "when") {
      wired.when.clear();
      for (const Setting& one : setting.elements()) wired.when.push_back(one.wires());
      if (wired.when.size() > kMostFields)
        setting.refuse(fmt::format("it can have at most {} signals", kMostFields));
    } else if (key == "dir") {
      if (setting.number() > 1) setting.refuse("it must be 0 or 1");
      wired.channel.dir = static_cast<std::uint8_t>(setting.number());
    } else if (key == "optional") {
      if (!setting.value->is_boolean()) setting.refuse("it must be true or false, without quotes");
      wired.is_optional = !setting.is_false();
    }
    if (key == "fields") read_fields(setting, wired);
    if (key == "data") wired.data = wires();
    if (key == "keep") wired.keep = wires();
    if (key == "last") wired.last = wires();
    if (key == "carries") take_carried(setting, wired.channel);
    if (key == "answers") answers().channel = setting.name_in(setting.text());
    if (key == "key") answers().key = key_of(setting);
    if (key == "until") answers().until = setting.name_in(setting.text());
  }

  void take_carried(const Setting& setting, Channel& channel) {
    std::vector<std::string_view> names;
    for (const protocol::FrontEnd* const one : protocol::front_ends()) {
      if (!one->first_header) continue;
      names.push_back(one->name);
      if (one->name != lower_case(setting.text())) continue;
      if (file_.carried.value_or(one->protocol) != one->protocol)
        setting.refuse("all streams of a probe must carry the same protocol");
      file_.carried = one->protocol;
      channel.is_carrying = true;
    }
    if (!channel.is_carrying)
      setting.refuse(fmt::format("it must be {}", fmt::join(names, " or ")));
  }

  [[noreturn]] void refuse(const WiredChannel& wired, const std::string& key,
                           std::string_view cause) const {
    const auto place = places_.find(wired.channel.name + '.' + key);
    throw InputError(fmt::format("{}: {}: {}", place != places_.end() ? place->second : wired.place,
                                 wired.channel.name, cause));
  }

  void check(WiredChannel& wired) {
    Channel& channel = wired.channel;
    channel.is_stream = wired.data.has_value();
    if (wired.when.empty()) refuse(wired, "when", "it needs 'when', with at least one signal");
    if (!wired.data && (wired.keep || wired.last))
      refuse(wired, wired.last ? "last" : "keep", "'last' and 'keep' are for a stream with 'data'");
    if (channel.is_carrying) check_carrying(wired);
    if (channel.answers) check_answers(wired, *channel.answers);
  }

  void check_carrying(WiredChannel& wired) {
    if (!wired.last) refuse(wired, "carries", "a stream that carries a protocol needs 'last'");
    // The fields that a ready file offers need not be taken out one by one.
    const auto is_offered = [this](const Wires& one) { return is_optional(one); };
    if (!std::ranges::all_of(wired.fields, is_offered))
      refuse(wired, "carries", "the frames of a protocol have no room for 'fields'");
    wired.fields.clear();
    wired.channel.fields.clear();
    for (const WiredChannel* other = file_.channels.data(); other != &wired; ++other) {
      if (!other->channel.is_carrying || other->channel.dir != wired.channel.dir) continue;
      refuse(
          wired, "carries",
          fmt::format("{} carries direction {} of the link already; the other one needs dir = {}",
                      other->channel.name, wired.channel.dir, wired.channel.dir ^ 1));
    }
  }

  void check_answers(const WiredChannel& wired, const Answers& answers) const {
    const Layout layout = file_.layout();
    const auto found = layout.find(answers.channel);
    if (answers.channel.empty())
      refuse(wired, answers.key.empty() ? "until" : "key", "'key' and 'until' need 'answers'");
    if (!found || answers.channel == wired.channel.name)
      refuse(wired, "answers", fmt::format("there is no other channel {}", answers.channel));
    const Channel& asking = layout.channels[*found];
    if (asking.is_carrying || wired.channel.is_carrying || asking.answers)
      refuse(wired, "answers", "neither may carry a protocol, and an answer cannot be answered");
    const auto require_field = [&](const Channel& of, const std::string& name, const char* key) {
      if (!of.find(name)) refuse(wired, key, fmt::format("{} has no field {}", of.name, name));
    };
    for (const auto& [own, theirs] : answers.key) {
      require_field(wired.channel, own, "key");
      require_field(asking, theirs, "key");
    }
    if (!answers.until.empty()) require_field(wired.channel, answers.until, "until");
    const auto asked_by = [](const Answers& one) {
      std::vector<std::string> names;
      for (const auto& pair : one.key) names.push_back(pair.second);
      return names;
    };
    for (const Channel& other : layout.channels) {
      if (other.answers && other.answers->channel == asking.name &&
          asked_by(*other.answers) != asked_by(answers))
        refuse(wired, "key", fmt::format("{} answers {} by another key", other.name, asking.name));
    }
  }

  [[nodiscard]] bool is_optional(const Wires& wires) const {
    return std::ranges::all_of(wires.wiring.parts, [this](const sim::SignalPart& part) {
      return optional_.contains(lower_case(part.name)) && !renamed_.contains(lower_case(part.name));
    });
  }

  // Puts the design's own names in the place of the file's.
  void name_signals() {
    std::set<std::string> used;
    const auto give_names = [&](Wires& wires, const std::string& prefix) {
      wires.is_optional = is_optional(wires);
      for (sim::SignalPart& part : wires.wiring.parts) {
        const auto other = renamed_.find(lower_case(part.name));
        if (other == renamed_.end()) {
          const std::size_t dot = part.name.find_first_of("./");
          part.name = dot == std::string::npos ? prefix + part.name : part.name.substr(dot == 0);
          continue;
        }
        used.insert(other->first);
        const std::vector<sim::SignalPart>& parts = other->second.wiring.parts;
        if (parts.size() != 1 || !part.selects.empty())
          other->second.refuse("only one signal can take the place of a whole one");
        part = {parts[0].name, parts[0].selects, parts[0].is_inverted != part.is_inverted};
        wires.place = other->second.place;
      }
    };
    for (WiredChannel& wired : file_.channels) {
      WiredChannel::for_each_wires(wired, [&](Wires& wires) { give_names(wires, prefix_); });
      if (wired.data) wired.data->is_optional = false;
      wired.when.front().is_optional = false;
    }
    if (file_.reset) give_names(*file_.reset, "");
    give_names(file_.clock, "");
    file_.clock.is_optional = false;
    for (const auto& [name, wires] : renamed_) {
      if (!used.contains(name)) wires.refuse(fmt::format("no channel uses {}", in_quotes(name)));
    }
  }

  ProbeFile file_;
  std::string prefix_;
  std::set<std::string> optional_;
  std::map<std::string, Wires> renamed_;
  std::map<std::string, std::string> places_;  // Of each "CHANNEL.KEY"
};

}  // namespace

ProbeFile ProbeFile::load(const sim::SignalNames& names) { return ProbeReader().read(names); }

}  // namespace ibscope::probe
