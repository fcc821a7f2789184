#pragma once

#include <verilated_save.h>

#include <functional>
#include <memory>
#include <type_traits>

#include "bench/front_end_rtl.hpp"
#include "bench/lane_replay.hpp"
#include "bench/replay.hpp"

namespace ibscope::sim {

template <typename Rtl>
inline constexpr bool kIsNarrow =
    std::is_same_v<decltype(Rtl::streams_o), decltype(VCore::streams_i)>;

// A Verilated front end as the bench sees it: the ports of front_end_pkg.sv, and the replay that
// drives its other ports.
struct FrontEndModel {
  template <typename Rtl, typename Traffic>
  FrontEndModel(const std::shared_ptr<Rtl>& model, std::unique_ptr<Traffic> traffic)
      : rtl(model),
        eval([&top = *model] { top.eval(); }),
        trace([&top = *model](VerilatedFstC& waves, int levels) { top.trace(&waves, levels); }),
        clk_i(model->clk_i),
        ctrl_i(model->ctrl_i),
        protocol_o(model->protocol_o),
        streams_o(bytes_of_pin(model->streams_o)) {
    if constexpr (std::is_base_of_v<LaneReplay, Traffic>) {
      static_assert(kIsNarrow<Rtl>, "Speculation has room only for the narrow engine's streams");
      lanes = traffic.get();
#ifndef IBSCOPE_COVERAGE
      save = [&top = *model](VerilatedSerialize& stream) { stream << top; };
      restore = [&top = *model](VerilatedDeserialize& stream) { stream >> top; };
#endif
    }
    replay = std::move(traffic);
  }

  // Lets the inputs that have changed since the core clock rose pass through the logic. The edge of
  // any other clock has done that already.
  void settle() {
    if (just_risen != &clk_i) return;
    eval();
    just_risen = nullptr;
  }
  // The clock stays high. The model sees it fall whenever it is next evaluated.
  void rise(CData& clock) {
    if (just_risen == &clock) eval();
    clock = 1;
    eval();
    just_risen = &clock;
  }
  // Nothing in the design acts on a falling edge, so without waves the clock falls again at once.
  void pulse(CData& clock) {
    rise(clock);
    clock = 0;
  }

  std::shared_ptr<VerilatedModel> rtl;
  std::unique_ptr<Replay> replay;
  std::function<void()> eval;
  std::function<void(VerilatedFstC&, int levels)> trace;

  // Only if the replay is a LaneReplay.
  LaneReplay* lanes = nullptr;
  // Nor if the model counts coverage, which Verilator cannot save.
  std::function<void(VerilatedSerialize&)> save;
  std::function<void(VerilatedDeserialize&)> restore;

  CData& clk_i;
  decltype(VCore::front_end_ctrl_o) ctrl_i;
  decltype(VCore::protocol_i) protocol_o;
  PinBytes streams_o;

  // The clock that rose in the last evaluation, if one did. A second thread may write it in every
  // cycle, so it shares its cache line with nothing.
  alignas(VL_CACHE_LINE_BYTES) const CData* just_risen = nullptr;
};

// The Verilated class `Rtl`, driven by a `Traffic(fixture, rtl, arguments...)`, which is a Replay.
template <typename Rtl, typename Traffic, typename... Arguments>
FrontEndRtl verilated(const Arguments&... arguments) {
  const auto make = [arguments...](const Fixture& fixture) {
    const auto rtl = std::make_shared<Rtl>(&fixture.context, "front_end");
    return std::make_unique<FrontEndModel>(rtl,
                                           std::make_unique<Traffic>(fixture, *rtl, arguments...));
  };
  return kIsNarrow<Rtl> ? FrontEndRtl{.narrow = make} : FrontEndRtl{.wide = make};
}

}  // namespace ibscope::sim
