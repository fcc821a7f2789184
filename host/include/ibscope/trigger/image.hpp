#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/trigger/program.hpp"
#include "ibscope/trigger/tables.hpp"

namespace ibscope::trigger {

struct RegisterWrite {
  std::uint32_t block_type;  // Match or sequencer
  hw::Register where;
  std::uint64_t value;
};

struct Resource {
  std::string_view name;
  std::size_t used;
  std::size_t available;
};

// A program as a device takes it. Its writes leave nothing of an earlier image in effect.
struct Image {
  std::vector<RegisterWrite> writes;
  std::vector<Resource> resources;
  std::vector<std::string> event_names;
};

// Throws InputError if the hardware cannot run the program, with what it needs and what there is.
Image compile(const Program& program, const Capacity& capacity);

}  // namespace ibscope::trigger
