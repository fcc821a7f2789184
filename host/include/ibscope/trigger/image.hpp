#pragma once

#include <cstdint>
#include <map>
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
  std::string_view scope{};  // If the two numbers are not for the whole device, as "in a state"
};

// Where the hardware keeps a variable.
struct Placement {
  bool in_table = false;
  // A remembered value has a word for each word of the packet that it lies in, the highest first.
  // Anything else has one word.
  std::vector<std::uint32_t> seams;    // The bits of the value that lie below each word
  std::vector<std::uint32_t> numbers;  // Of each word's table, or its counter, timer or value
};

// A program as a device takes it. Its writes leave nothing of an earlier image in effect.
struct Image {
  void to_sequencer(hw::Register where, std::uint64_t value) {
    writes.push_back({hw::sequencer::kType, where, value});
  }

  std::vector<RegisterWrite> writes;
  std::vector<Resource> resources;
  std::vector<std::string> event_names;
  std::vector<std::string> extractor_names;     // Empty for one that only helps another
  std::vector<Placement> variables;             // In the order of the program's
  std::map<std::size_t, Entry> access_entries;  // By their place in the register access_key
};

// Throws InputError if the hardware cannot run the program, with what it needs and what there is.
Image compile(const Program& program, const Capacity& capacity);

}  // namespace ibscope::trigger
