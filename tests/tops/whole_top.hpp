#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "bench/bench.hpp"
#include "bench/front_end_model.hpp"
#include "ibscope/device/registers.hpp"
#include "ibscope/error.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

inline void compare_output(const char* name, Bytes whole, Bytes joined) {
  if (!std::ranges::equal(whole, joined))
    throw IoError(fmt::format("{} of the joined models is not that of the whole top", name));
}

inline void compare_output(const char* name, std::uint64_t whole, std::uint64_t joined) {
  compare_output(name, bytes_of(whole), bytes_of(joined));
}

// The front end, with the whole top `Pins::Top` running beside the bench's two models. The top gets
// the same inputs and edges. Just before each rising edge of the core clock, all its outputs must
// equal theirs. `Pins` copies and compares the ports that are the front end's own.
template <typename Pins>
sim::FrontEndRtl beside_whole_top(const sim::FrontEndRtl& front_end) {
  return {[front_end](const sim::Fixture& fixture) {
    auto model = front_end.narrow(fixture);
    model->eval = [&core = fixture.core, &rtl = static_cast<typename Pins::Rtl&>(*model->rtl),
                   whole = std::make_shared<typename Pins::Top>(&fixture.context, "whole")] {
#define IBSCOPE_COPY(name) whole->name = core.name;
      IBSCOPE_BOARD_INPUTS(IBSCOPE_COPY)
#undef IBSCOPE_COPY
      std::ranges::copy(core.m_rdata_i, sim::bytes_of_pin(whole->m_rdata_i).begin());
      Pins::copy_inputs(*whole, rtl);
      // The front end takes each edge first, so the core still shows what it had before this one.
      if (rtl.clk_i != 0 && whole->clk_i == 0) {
        whole->eval();
#define IBSCOPE_COMPARE(name) compare_output(#name, whole->name, core.name);
        IBSCOPE_BOARD_OUTPUTS(IBSCOPE_COMPARE)
#undef IBSCOPE_COMPARE
        compare_output("m_wdata_o", sim::bytes_of_pin(whole->m_wdata_o), core.m_wdata_o);
        compare_output("m_wstrb_o", sim::bytes_of_pin(whole->m_wstrb_o), core.m_wstrb_o);
        Pins::compare_outputs(*whole, rtl);
      }
      whole->clk_i = rtl.clk_i;
      whole->eval();
      rtl.eval();
    };
    return model;
  }};
}

// A board with changes on the front panel, an awkward master on the control bus, and a memory bus
// that stalls. The whole top can keep beside the joined models only on one thread.
inline sim::BenchOptions busy_board() {
  // Both designs start with all zeros, or bits that mean nothing would differ.
  return {.bus = {.stall_share = 0.4, .stall_ns = 500},
          .pins = {{.time_ns = 900, .kind = Kind::kInput, .ext = 5},
                   {.time_ns = 2000, .kind = Kind::kButton}},
          .build = sim::Build::kSmall,
          .awkward_control = true,
          .random_start = false,
          .threads = 1};
}

// With a trigger that has a timer.
inline std::unique_ptr<device::Device> configured(const std::shared_ptr<sim::Bench>& bench,
                                                  device::Settings settings) {
  settings.trigger =
      trigger::Program::parse("dir == 0 then 5 times dir == 1 and frame[1:1] != 0x55 within 20us");
  auto device = device::open_engine(bench, "sim");
  device->configure(settings);
  return device;
}

// Throws IoError at the first output that differs.
inline Capture record_on_a_busy_board(const sim::FrontEndRtl& front_end,
                                      const device::Settings& settings) {
  const auto device = configured(std::make_shared<sim::Bench>(busy_board(), front_end), settings);
  device->arm();
  return drain(*device);
}

}  // namespace ibscope::testing
