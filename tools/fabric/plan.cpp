#include "fabric/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "fabric/lines.hpp"
#include "fabric/source_text.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::fabric {
namespace {

using Modifiers = std::map<std::string, std::string>;

// Of the range that anyone may assign. A port's GUID follows its node's.
constexpr std::uint64_t kFirstGuid = 0x0200000000000000;
constexpr std::uint32_t kPolling = 2;
constexpr std::uint32_t kLinkUp = 5;

End panel_port(const Plan::System& system, std::string_view label, std::string_view what = "port") {
  const auto& panel = system.assembly->panel;
  auto found = panel.find(std::string(label));
  if (found == panel.end())
    found = std::ranges::find_if(
        panel, [&](const auto& port) { return lower_case(port.first) == lower_case(label); });
  if (found != panel.end()) return {system.first_node + found->second.node, found->second.port};
  std::vector<std::string_view> labels(panel.size());
  std::ranges::transform(panel, labels.begin(),
                         [](const auto& port) { return std::string_view(port.first); });
  throw InputError(fmt::format("{} has no {} {}{}", printable(system.name), what, in_quotes(label),
                               suggestion(label, labels)));
}

class PlanParser {
 public:
  PlanParser(const std::string& file, const Netlists& netlists)
      : file_(file), netlists_(netlists) {}

  void take(std::string_view line, std::size_t number) {
    line = trim(line.substr(0, line.find('#')));
    if (line.empty()) return;
    const auto arrow = Arrow::parse(line);
    if (!arrow) return take_system(line, number);
    if (!present_) throw InputError("a cable comes before any line 'TYPE NAME' of a system");
    if (arrow->to.size() != 3) throw InputError("expected TYPE NAME PORT after '->'");
    cables_.push_back({*present_, arrow->from, mention(arrow->to[0], arrow->to[1], number),
                       arrow->to[2], arrow->rate, number});
  }

  // A system's CFG may come after a cable to it.
  Plan finish() {
    if (mentions_.empty()) throw InputError(fmt::format("{}: it has no systems", printable(file_)));
    for (const Mention& system : mentions_) at_line(system.line, [&] { build(system); });
    for (const Cable& cable : cables_) at_line(cable.line, [&] { lay(cable); });
    give_addresses();
    return std::move(plan_);
  }

 private:
  struct Mention {
    std::string_view type, name;
    std::size_t line;
    Modifiers modifiers;
  };
  struct Cable {
    std::uint32_t system;
    std::string_view label;
    std::uint32_t other_system;
    std::string_view other_label;
    Rate rate;
    std::size_t line;
  };

  template <typename Work>
  void at_line(std::size_t line, Work work) const {
    try {
      work();
    } catch (const PlacedError& error) {
      throw PlacedError(fmt::format("{}\n  for {}:{}", error.what(), printable(file_), line));
    } catch (const InputError& error) {
      throw PlacedError(file_, line, error.what());
    }
  }

  std::uint32_t mention(std::string_view type, std::string_view name, std::size_t line) {
    const auto [entry, is_new] = numbers_.try_emplace(name, mentions_.size());
    if (is_new) mentions_.push_back({type, name, line});
    const Mention& first = mentions_[entry->second];
    if (first.type != type && netlists_.top(std::string(first.type)).definition !=
                                  netlists_.top(std::string(type)).definition)
      throw InputError(fmt::format("{} is of type {} in line {}", printable(name),
                                   printable(first.type), first.line));
    return entry->second;
  }

  void take_system(std::string_view line, std::size_t number) {
    const std::size_t settings = lower_case(line).find("cfg:");
    const auto words = words_of(line.substr(0, settings));
    if (words.size() != 2)
      Cursor(line).lacks("'TYPE NAME' or a cable with '->' (a comment starts with '#')");
    present_ = mention(words[0], words[1], number);
    if (settings == std::string_view::npos) return;
    Mention& system = mentions_[*present_];
    system.line = number;
    for (const std::string_view setting : split(line.substr(settings + 4), ',')) {
      const auto parts = split(setting, '=');
      if (setting.empty()) continue;
      if (parts.size() != 2) Cursor(setting).lacks("BOARD=MODIFIER");
      if (system.modifiers.try_emplace(std::string(parts[0]), parts[1]).first->second != parts[1])
        throw InputError(fmt::format("{} has two modifiers", in_quotes(parts[0])));
    }
  }

  void build(const Mention& system) {
    auto& assembly = assemblies_[{system.type, system.modifiers}];
    if (!assembly)
      assembly = std::make_shared<Assembly>(
          assemble(netlists_, std::string(system.type), system.modifiers));
    Fabric& fabric = plan_.fabric;
    const auto first = static_cast<std::uint32_t>(fabric.nodes.size());
    const auto guid_of = [](std::size_t node) { return kFirstGuid + ((node + 1) << 8); };
    for (const auto& [path, chip] : assembly->chips) {
      Node& node = fabric.nodes[fabric.add(guid_of(fabric.nodes.size()), chip->type, chip->ports)];
      node.description = fmt::format("{}/{}", system.name, path);
      node.info.set_guid(IB_NODE_SYSTEM_GUID_F, guid_of(first));
      plan_.system_numbers.push_back(static_cast<std::uint32_t>(plan_.systems.size()));
    }
    plan_.systems.push_back({std::string(system.name), std::string(system.type), assembly, first});
    const auto placed = [first](End end) { return End{first + end.node, end.port}; };
    for (const auto& link : assembly->links) join(placed(link.one), placed(link.other), link.rate);
    for (const auto& [label, end] : assembly->panel) plan_.labels[placed(end)] = label;
  }

  void lay(const Cable& cable) {
    const End one = panel_port(plan_.systems[cable.system], cable.label);
    const End other = panel_port(plan_.systems[cable.other_system], cable.other_label);
    for (const auto& [end, partner] : {std::pair{one, other}, {other, one}}) {
      const End remote = plan_.fabric.at(end).remote.value_or(partner);
      if (remote != partner || one == other)
        throw InputError(fmt::format("{} is used twice: it leads to {} too", plan_.name_of(end),
                                     plan_.name_of(remote)));
    }
    join(one, other, cable.rate);
  }

  // Where both ends give the link, the higher rate counts. Unless told, it is 4X SDR.
  void join(End one, End other, Rate rate) {
    const Rate before = rate_of(plan_.fabric, one);
    if (rate.width == nullptr) rate.width = before.width != nullptr ? before.width : usual_width_;
    rate.speed = std::max({rate.speed != nullptr ? rate.speed : kSpeeds.data(),
                           before.speed != nullptr ? before.speed : kSpeeds.data()});
    plan_.fabric.link(one, other);
    for (const End end : {one, other}) set_rate(plan_.fabric, end, rate);
  }

  void give_addresses() {
    Fabric& fabric = plan_.fabric;
    std::uint32_t lid = 0;
    for (End end; end.node < fabric.nodes.size(); ++end.node) {
      Node& node = fabric.nodes[end.node];
      if (node.is_switch) node.switch_info.set(IB_SW_ENHANCED_PORT0_F, 0);
      for (end.port = node.is_switch ? 0 : 1; end.port <= node.last_port(); ++end.port) {
        Port& port = fabric.at(end);
        set_link_state(port, port.remote || end.port == 0);
        if (node.is_switch ? end.port != 0 : !port.remote) continue;
        port.guid = node.guid + end.port;
        port.info.set(IB_PORT_LID_F, lid < kLastLid ? ++lid : 0).set(IB_PORT_LMC_F, 0);
        if (!fabric.origin || (!node.is_switch && fabric.origin->port == 0)) fabric.origin = end;
      }
    }
  }

  const std::string& file_;
  const Netlists& netlists_;
  const Width* usual_width_ = width_named("4x");
  std::vector<Mention> mentions_;
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
  std::optional<std::uint32_t> present_;
  std::vector<Cable> cables_;
  std::map<std::pair<std::string_view, Modifiers>, std::shared_ptr<const Assembly>> assemblies_;
  Plan plan_;
};

// A system's name may have slashes too, so the longest wins.
std::pair<const Plan::System&, std::string_view> split_system(const Plan& plan,
                                                              std::string_view name) {
  for (std::size_t end = name.size(); end != std::string_view::npos && end != 0;
       end = name.rfind('/', end - 1)) {
    const auto system = std::ranges::find(plan.systems, name.substr(0, end), &Plan::System::name);
    if (system != plan.systems.end()) return {*system, name.substr(std::min(name.size(), end + 1))};
  }
  throw InputError(
      fmt::format("the plan has no system {}", in_quotes(name.substr(0, name.find('/')))));
}

}  // namespace

std::string Plan::board_of(std::uint32_t node) const {
  const std::size_t slash = path_of(node).rfind('/');
  return slash == std::string::npos ? "" : path_of(node).substr(0, slash);
}

std::string Plan::name_of(End end) const {
  const auto label = labels.find(end);
  return printable(system_of(end.node).name + " " +
                   (label != labels.end()
                        ? std::string(label->second)
                        : fmt::format("{} port {}", path_of(end.node), end.port)));
}

End Plan::port_named(std::string_view name) const {
  const auto [system, label] = split_system(*this, name);
  if (label.empty()) Cursor(name).lacks("SYSTEM/PORT");
  return panel_port(system, label);
}

Plan parse_plan(const std::string& file, std::string_view text, const Netlists& netlists) {
  PlanParser parser(file, netlists);
  for_each_line(file, text, [&parser](std::string_view line, std::size_t number) {
    parser.take(line, number);
  });
  return parser.finish();
}

Netlists netlists_for(const std::string& path, std::vector<std::string> folders,
                      const Netlists::FileCheck& check) {
  for (const std::string& folder : folders) {
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
      throw InputError(fmt::format("{} is no folder of netlists", in_quotes(folder)));
  }
  const std::string beside = std::filesystem::path(path).parent_path();
  folders.push_back(beside.empty() ? "." : beside);
  return Netlists(folders, check);
}

Plan read_plan(const std::string& path, const std::vector<std::string>& folders,
               const Netlists::FileCheck& check) {
  trace::InputFile file(path);
  if (!file.at_end() && !trace::looks_like_text(file.peek(64))) {
    throw InputError(
        fmt::format("{}: this is not text, so it is no plan. 'ibscope fabric' writes a trace or a "
                    "cache as text, and its --diff takes either",
                    file.name()));
  }
  const SourceText source(file);
  if (!source.is_plan()) return plan_of(source.fabric());
  return parse_plan(file.name(), source.text(), netlists_for(path, folders, check));
}

void set_link_state(Port& port, bool is_up) {
  port.info.set(IB_PORT_STATE_F, is_up ? kPortActive : kPortDown)
      .set(IB_PORT_PHYS_STATE_F, is_up ? kLinkUp : kPolling);
}

Fabric with_parts_pulled(const Plan& plan, const std::vector<std::string>& parts) {
  Fabric fabric = plan.fabric;
  const auto pull = [&fabric](End end) {
    if (const auto remote = fabric.at(end).remote) {
      for (const End side : {end, *remote}) set_link_state(fabric.at(side), false);
      fabric.unlink(end);
    }
  };
  for (const std::string& part : parts) {
    const auto [system, rest] = split_system(plan, part);
    bool has_chips = false;
    for (End end{system.first_node}; end.node < system.first_node + system.assembly->chips.size();
         ++end.node) {
      if (!rest.empty() && !(plan.path_of(end.node) + "/").starts_with(std::string(rest) + "/"))
        continue;
      if (fabric.origin && fabric.origin->node == end.node) {
        throw InputError(fmt::format("{} cannot be pulled: the fabric is seen from {}",
                                     in_quotes(part), printable(fabric.nodes[end.node].name())));
      }
      has_chips = true;
      for (end.port = 1; end.port <= fabric.nodes[end.node].last_port(); ++end.port) pull(end);
    }
    if (has_chips) continue;
    const End end = panel_port(system, rest, "board or port");
    if (!plan.fabric.at(end).remote)
      throw InputError(fmt::format("{} has no cable", plan.name_of(end)));
    pull(end);
  }
  std::vector<bool> reached(fabric.nodes.size());
  std::vector<std::uint32_t> queue;
  if (fabric.origin) queue.push_back(fabric.origin->node);
  for (std::size_t i = 0; i < queue.size(); ++i) {
    reached[queue[i]] = true;
    if (i != 0 && !fabric.nodes[queue[i]].is_switch) continue;
    for (const Port& port : fabric.nodes[queue[i]].ports) {
      if (port.remote && !reached[port.remote->node]) queue.push_back(port.remote->node);
      if (port.remote) reached[port.remote->node] = true;
    }
  }
  fabric.keep_only(reached);
  return fabric;
}

}  // namespace ibscope::fabric
