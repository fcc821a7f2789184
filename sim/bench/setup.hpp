#pragma once

#include <string>

#include "bench/options.hpp"
#include "link/link_options.hpp"

namespace ibscope::sim {

// A simulated link and board, as a user describes them.
struct Setup {
  std::string replay;
  LinkOptions link;
  BenchOptions bench;
};

}  // namespace ibscope::sim
