#pragma once

#include <optional>
#include <string>

#include "bench/options.hpp"
#include "link/link_options.hpp"

namespace ibscope::sim {

// A simulated link and board, as a user describes them.
struct Setup {
  std::string replay;
  LinkOptions link;
  BenchOptions bench;
  std::optional<hw::Protocol> protocol;  // By default, that of the replay
};

}  // namespace ibscope::sim
