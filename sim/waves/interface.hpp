#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "waves/vcd_declarations.hpp"

namespace ibscope::sim {

// A signal to look for in a waveform.
struct WaveSignal {
  [[nodiscard]] std::string_view name_in_waveform() const {
    return mapped_name.empty() ? name : mapped_name;
  }
  // For messages: its name, and the mapped one in brackets.
  [[nodiscard]] std::string label() const;

  std::string name;
  std::string mapped_name;  // If the user gave another: a name in the scope, or a whole path
  std::uint32_t bits = 1;
  std::uint32_t most_copies = 1;  // It may be several of them side by side, one for each port
  bool is_required = true;
};

// Signals that belong together, and so are in one scope of a waveform.
struct WaveInterface {
  [[nodiscard]] std::size_t clock() const { return signals.size() - 1; }

  std::string title;                // What messages call it
  std::string scope;                // Empty for the scope that fits best
  std::vector<WaveSignal> signals;  // The last one is the clock
};

// Where a waveform has an interface.
struct FoundInterface {
  std::string scope;                // For messages
  std::vector<VcdParts> variables;  // For each signal; empty if it is absent
  std::string notice;               // Says so if another scope fits as well
};

// Throws InputError if a signal is missing that is required, or that the user gave a name for.
FoundInterface find_interface(const VcdDeclarations& declared, const WaveInterface& wanted,
                              const std::string& file_name);

}  // namespace ibscope::sim
