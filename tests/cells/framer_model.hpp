#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "ibscope/hw.hpp"
#include "ibscope/protocol/line.hpp"

namespace ibscope::testing {

// What the decoder gives the framer.
struct LineSymbol {
  std::uint32_t value = 0;  // A byte, with line::kControl added for a control symbol
  bool present = true;
  bool code_error = false;
  bool disparity_error = false;

  [[nodiscard]] bool is(std::uint32_t control) const {
    return present && value == (line::kControl | control);
  }
  [[nodiscard]] std::uint16_t raw_code() const;
};

struct FramedEvent {
  hw::Kind kind{};
  std::size_t symbol_time = 0;
  unsigned errors = 0;
  std::vector<std::uint16_t> codes;

  bool operator==(const FramedEvent&) const = default;
};
std::ostream& operator<<(std::ostream& out, const FramedEvent& event);

// The packets, ordered sets and line errors in a stream that is striped over so many lanes. It
// reads one symbol at a time, and knows nothing of slots. The stream must end in idle.
std::vector<FramedEvent> frame(const std::vector<LineSymbol>& stream, std::size_t lanes);

}  // namespace ibscope::testing
