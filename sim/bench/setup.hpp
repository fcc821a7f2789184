#pragma once

#include <string>

#include "bench/options.hpp"

namespace ibscope::sim {

// A simulated link and board, as a user describes them.
struct Setup {
  [[nodiscard]] BenchOptions board() const {
    BenchOptions options = bench;
    options.speed = link.speed;
    return options;
  }

  std::string replay;
  LinkOptions link;
  BenchOptions bench;  // Without the link's speed
};

}  // namespace ibscope::sim
