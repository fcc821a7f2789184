#pragma once

#include <string>
#include <vector>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::analysis {

// One error flag of a record, in words.
struct Fault {
  std::string text;
  std::uint32_t from = 0;  // The bytes that are wrong, if they are known
  std::uint32_t to = 0;
};

std::vector<Fault> faults_of(const protocol::Subject& subject);

}  // namespace ibscope::analysis
