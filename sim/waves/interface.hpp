#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waves/vcd_declarations.hpp"
#include "waves/wiring.hpp"

namespace ibscope::sim {

// A signal to look for in a waveform.
struct WaveSignal {
  // For messages: its name, and its wiring in brackets if that is another.
  [[nodiscard]] std::string label() const;

  std::string name;
  Wiring wiring;
  std::uint32_t bits = 1;         // 0 for any number
  std::uint32_t most_copies = 1;  // It may be several of them side by side, one for each port
  bool is_required = true;        // A scope needs it to count as having the interface
  bool may_be_absent = false;
  bool may_be_above = false;  // In a scope above the interface's, as a clock often is
};

// Signals that belong together, and so are in one scope of a waveform.
struct WaveInterface {
  [[nodiscard]] std::size_t clock() const { return signals.size() - 1; }

  std::string title;                // What messages call it
  std::string scope;                // Empty for the scope that fits best
  std::string advice;               // A sentence on what to do if signals are missing
  std::vector<WaveSignal> signals;  // The last one is the clock
};

// Where a waveform has an interface.
struct FoundInterface {
  // Throws InputError, which names those signals and what comes near them.
  [[noreturn]] void refuse_as_missing(const WaveInterface& wanted,
                                      std::span<const std::size_t> signals) const;

  std::string file_name;
  std::string scope;  // For messages
  bool is_scope_certain = false;
  // For each signal, the variables of each of its parts. Those of an absent part are empty.
  std::vector<std::vector<VcdParts>> variables;
  std::string notice;                            // Says so if another scope fits as well
  std::map<std::string, std::string> all_names;  // As VcdDeclarations has them
};

// Whether all parts of a signal were found.
bool is_whole(const std::vector<VcdParts>& variables);

// Throws InputError if a signal is missing that may not be absent.
FoundInterface find_interface(const VcdDeclarations& declared, const WaveInterface& wanted,
                              const std::string& file_name);

}  // namespace ibscope::sim
