#include "fabric/netlist.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "fabric/lines.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

constexpr std::size_t kLongestNetlist = 16 << 20;

class NetlistParser {
 public:
  explicit NetlistParser(Netlist& netlist) : netlist_(netlist) {}

  void take(std::string_view line, std::size_t number) {
    line = trim(line.substr(0, line.find('#')));
    if (line.empty()) return;
    if (const auto arrow = Arrow::parse(line)) return take_wire(*arrow, number);
    const auto words = words_of(line, ",");
    const std::string keyword = words.empty() ? "" : lower_case(words[0]);
    if (keyword == "system" || keyword == "topsystem")
      return take_definition(words, keyword == "topsystem");
    if (netlist_.definitions.empty()) Cursor(line).lacks("SYSTEM or TOPSYSTEM");
    if (keyword == "node") {
      take_node(words, number);
    } else if (keyword == "subsystem") {
      if (words.size() != 3) throw InputError("expected SUBSYSTEM TYPE NAME");
      add({.name = std::string(words[2]), .master = std::string(words[1]), .line = number});
    } else if (line.find('=') == std::string_view::npos) {
      // With it, the line gives a node an attribute that only IBDM uses.
      Cursor(line).lacks("NODE, SUBSYSTEM or a connection with '->'");
    }
  }

 private:
  void take_definition(const std::vector<std::string_view>& words, bool is_top) {
    if (words.size() < 2) throw InputError("the system has no name");
    const Definition& made =
        netlist_.definitions.emplace_back(Definition{{words.begin() + 1, words.end()}, is_top});
    for (const std::string& name : made.names) {
      if (netlist_.by_name.try_emplace(name, &made).first->second != &made)
        throw InputError(fmt::format("{} is defined twice", in_quotes(name)));
    }
    instances_.clear();
  }

  void take_node(const std::vector<std::string_view>& words, std::size_t number) {
    const std::string type = words.size() == 5 ? lower_case(words[1]) : "";
    if (type != "sw" && type != "ca" && type != "hca")
      throw InputError("expected NODE SW|CA PORTS DEVICE NAME");
    add({std::string(words[4]), std::string(words[3]), type == "sw" ? IB_NODE_SWITCH : IB_NODE_CA,
         port_number(words[2], kLastPort), number});
  }

  void add(Definition::Instance instance) {
    if (!instances_.insert(instance.name).second)
      throw InputError(fmt::format("{} is there twice", in_quotes(instance.name)));
    netlist_.definitions.back().instances.push_back(std::move(instance));
  }

  void take_wire(const Arrow& arrow, std::size_t number) {
    if (instances_.empty()) throw InputError("a connection comes before any NODE or SUBSYSTEM");
    if (arrow.to.empty() || arrow.to.size() > 2)
      throw InputError("expected a connector, or an instance and its port, after '->'");
    netlist_.definitions.back().instances.back().wires.push_back(
        {std::string(arrow.from), arrow.rate, std::string(arrow.to.size() == 2 ? arrow.to[0] : ""),
         std::string(arrow.to.back()), number});
  }

  Netlist& netlist_;
  std::set<std::string> instances_;  // Of the present definition
};

std::vector<std::string> usual_folders() {
  std::vector<std::string> folders;
  if (const char* const path = std::getenv("IBDM_IBNL_PATH")) {
    for (const std::string_view folder : words_of(path, ":,")) folders.emplace_back(folder);
  }
  glob_t found{};
  glob("/usr/lib{,64,/*}/ibdm*/ibnl", GLOB_BRACE, nullptr, &found);
  folders.insert(folders.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return folders;
}

}  // namespace

std::uint32_t port_number(std::string_view word, std::uint32_t most) {
  Cursor cursor(word);
  const std::uint32_t port = cursor.small(10, "a port number", most);
  if (port == 0 || !cursor.rest.empty()) Cursor(word).lacks("a port number from 1 on");
  return port;
}

std::optional<Arrow> Arrow::parse(std::string_view line) {
  const std::size_t tip = line.find("->");
  if (tip == std::string_view::npos) return std::nullopt;
  Arrow arrow{.from = line.substr(0, tip), .to = words_of(line.substr(tip + 2))};
  // A label may have dashes too.
  for (std::size_t dash = 0; (dash = arrow.from.rfind('-')) != std::string_view::npos;) {
    const std::string_view word = arrow.from.substr(dash + 1);
    if (const Width* const width = width_named(word)) {
      arrow.rate.width = width;
    } else if (const Speed* const speed = speed_named(word);
               speed != nullptr &&
               word.find_first_not_of("0123456789.") != std::string_view::npos) {
      arrow.rate.speed = speed;
    } else {
      break;
    }
    arrow.from = arrow.from.substr(0, dash);
  }
  arrow.from = trim(arrow.from);
  if (words_of(arrow.from).size() != 1)
    Cursor(arrow.from).lacks("one port before an arrow such as '->' or '-4x-10G->'");
  return arrow;
}

Netlist parse_netlist(const std::string& file, std::string_view text) {
  Netlist netlist{file};
  NetlistParser parser(netlist);
  // It reads on after a fault, to learn which types the file is for.
  for_each_line(file, text, [&](std::string_view line, std::size_t number) {
    if (!netlist.error.empty() && !Cursor(line).accept("TOPSYSTEM")) return;
    try {
      parser.take(line, number);
    } catch (const InputError& error) {
      if (netlist.error.empty()) netlist.error = PlacedError(file, number, error.what()).what();
    }
  });
  return netlist;
}

Netlists::Netlists(const std::vector<std::string>& folders, const FileCheck& check) {
  for (const std::string& folder : folders) add_folder(folder, check);
  for (const std::string& folder : usual_folders()) add_folder(folder, {});
}

void Netlists::add_folder(const std::string& folder, const FileCheck& check) {
  std::set<std::string> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (lower_case(entry.path().extension().string()) == ".ibnl" && entry.is_regular_file(ignored))
      files.insert(entry.path());
  }
  for (const std::string& file : files) {
    try {
      if (check) check(file);
      add(parse_netlist(file, read_text_file(file, kLongestNetlist)));
    } catch (const InputError& error) {
      add({.file = file, .error = error.what()});
    }
  }
}

void Netlists::add(Netlist netlist) {
  const Netlist& kept = netlists_.emplace_back(std::move(netlist));
  for (const Definition& definition : kept.definitions) {
    for (const std::string& name : definition.names) {
      if (definition.is_top) tops_.try_emplace(name, Found{&kept, &definition});
    }
  }
}

Netlists::Found Netlists::top(const std::string& type) const {
  auto found = tops_.find(type);
  if (found == tops_.end())
    found = std::ranges::find_if(
        tops_, [&](const auto& top) { return lower_case(top.first) == lower_case(type); });
  if (found != tops_.end()) {
    if (!found->second.netlist->error.empty()) throw PlacedError(found->second.netlist->error);
    return found->second;
  }
  std::vector<std::string_view> types(tops_.size());
  std::ranges::transform(tops_, types.begin(),
                         [](const auto& top) { return std::string_view(top.first); });
  std::string hint =
      types.empty() ? "; install ibutils, or give --ibnl DIR" : suggestion(type, types);
  for (const Netlist& netlist : netlists_) {
    if (hint.empty() && !netlist.error.empty()) hint = "; but see " + netlist.error;
  }
  throw InputError(fmt::format("no netlist has the system type {}{}", in_quotes(type), hint));
}

}  // namespace ibscope::fabric
