#pragma once

#include <set>
#include <string>
#include <vector>

#include "probe/top.hpp"

namespace ibscope::probe {

// The ports of a generated top that have the user's signals, and the parameters for their widths.
class BusPorts {
 public:
  struct Port {
    std::string signal;  // As the probe file has it
    std::string name;
    std::string dimensions;
    // None if its range is known, two that give the range if it is sliced, and else its width.
    std::vector<std::string> parameters;
    bool is_optional = false;  // Then its width may be 0
  };

  // Throws InputError if two signals would have the same name, or one cannot be declared.
  BusPorts(const ProbeFile& file, const TopOptions& options);

  [[nodiscard]] const std::vector<Port>& all() const { return ports_; }
  // These give SystemVerilog. Wires that the design lacks have 0 bits, and the value `otherwise`.
  [[nodiscard]] std::string value(const Wires& wires, const std::string& otherwise = "'0") const;
  [[nodiscard]] std::string bits(const Wires& wires) const;

 private:
  void add(const Wires& wires, bool is_one_bit, const TopOptions& options);
  [[nodiscard]] const Port& port_of(const sim::SignalPart& part) const;
  [[nodiscard]] std::string joined(const Wires& wires) const;
  // The condition that the design has the wires. Empty if it always does.
  [[nodiscard]] std::string presence(const Wires& wires) const;

  std::set<std::string> sliced_;
  std::vector<Port> ports_;
};

}  // namespace ibscope::probe
