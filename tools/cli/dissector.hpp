#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ibscope/protocol/description.hpp"

namespace ibscope::cli {

// What a Lua dissector must know of a front end's frames. All bits count from the frame's first.
struct Dissection {
  // So many bits from that one on have the value.
  struct Condition {
    std::uint32_t bit = 0;
    std::uint32_t bits = 0;
    std::uint32_t value = 0;
  };
  // With no bits, it only names a kind of frame.
  struct Field {
    std::string name;
    std::uint32_t bit = 0;
    std::uint32_t bits = 0;
    std::vector<Condition> conditions;  // The frame has the field if all of them hold
    std::vector<protocol::ValueName> values;
    bool is_payload = false;  // It lasts to the frame's end
  };

  std::string name;
  std::uint32_t link_type = 0;
  std::vector<Field> fields;
};

}  // namespace ibscope::cli
