#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "fabric/rates.hpp"

// IBDM's netlists, which say what is inside each type of system.
namespace ibscope::fabric {

// "PORT -4x-10G-> A B", in a netlist or a plan.
struct Arrow {
  // Nothing if the line has no arrow. Throws InputError.
  static std::optional<Arrow> parse(std::string_view line);

  std::string_view from;
  Rate rate;
  std::vector<std::string_view> to;
};

// From 1 on. Throws InputError.
std::uint32_t port_number(std::string_view word, std::uint32_t most);

// A SYSTEM or TOPSYSTEM, as it is written.
struct Definition {
  struct Wire {
    std::string port;
    Rate rate;
    std::string other;  // An instance, or empty for one of the definition's own connectors
    std::string other_port;
    std::size_t line;
  };
  struct Instance {
    std::string name;
    std::string master;
    std::uint32_t type = 0;  // Of a node; 0 for a subsystem
    std::uint32_t ports = 0;
    std::size_t line = 0;
    std::vector<Wire> wires;
  };

  std::vector<std::string> names;
  bool is_top = false;
  std::vector<Instance> instances;
};

struct Netlist {
  std::string file;
  std::deque<Definition> definitions;
  std::map<std::string, const Definition*> by_name;
  std::string error;  // Why only its start could be read
};

Netlist parse_netlist(const std::string& file, std::string_view text);

// The netlists of some folders. Where two have one type, the earlier folder wins.
class Netlists {
 public:
  struct Found {
    const Netlist* netlist;
    const Definition* definition;
  };

  // Throws InputError for a file that must not be read.
  using FileCheck = std::function<void(const std::string&)>;

  // Adds the folders of IBDM_IBNL_PATH and of ibutils after these, without the check.
  explicit Netlists(const std::vector<std::string>& folders, const FileCheck& check = {});
  explicit Netlists(Netlist only) { add(std::move(only)); }

  // Throws InputError if there is none, or its file is faulty.
  [[nodiscard]] Found top(const std::string& type) const;
  [[nodiscard]] bool has_top(const std::string& type) const { return tops_.contains(type); }

 private:
  void add_folder(const std::string& folder, const FileCheck& check);
  void add(Netlist netlist);

  std::deque<Netlist> netlists_;
  std::map<std::string, Found> tops_;
};

// One system of a type, with its boards in place.
struct Assembly {
  struct Chip {
    std::string path;  // As in "leaf1/U1"
    const Definition::Instance* instance;
  };
  struct Link {
    End one, other;
    Rate rate;
  };

  std::vector<Chip> chips;
  std::vector<Link> links;
  std::map<std::string, End> panel;  // By label
};

// Modifiers go by a board's path. Throws InputError.
Assembly assemble(const Netlists& netlists, const std::string& type,
                  const std::map<std::string, std::string>& modifiers);

}  // namespace ibscope::fabric
