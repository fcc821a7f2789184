#pragma once

#include <Vib_cells.h>

#include <cstring>

#include "cells/block_bench.hpp"
#include "ibscope/protocol/line.hpp"

namespace ibscope::testing {

inline constexpr int kWordSymbols = 4;
inline constexpr int kCodeBits = 10;
inline constexpr int kWordBits = kWordSymbols * kCodeBits;
inline constexpr std::uint16_t kCodeMask = (1 << kCodeBits) - 1;

// ib_cells.sv, after a reset with all lanes dark.
struct IbBench : BlockBench<Vib_cells> {
  explicit IbBench(int seed) : BlockBench(seed), idle_share(seed % 3 * 0.3) {
    Vib_cells& top = *operator->();
    for (std::size_t lane = 0; lane < line::kLanes; ++lane)
      top.word_i[lane] = top.markers_i[lane] = 0;
    std::memset(top.present_i, 0, sizeof top.present_i);
    top.signal_i = top.locked_i = top.just_locked_i = top.recording_i = 0;
    top.step_i = 1;
    reset();
  }

  // One step, after a random number of cycles without one.
  void step() {
    for ((*this)->step_i = 0; random.chance(idle_share);) tick();
    (*this)->step_i = 1;
    tick();
  }

  const double idle_share;
};

}  // namespace ibscope::testing
