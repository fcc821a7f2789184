#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "bench/front_end_rtl.hpp"
#include "bench/replay.hpp"

namespace ibscope::sim {

// A Verilated front end as the bench sees it: the ports of front_end_pkg.sv, and the replay that
// drives its other ports.
struct FrontEndModel {
  template <typename Rtl>
  FrontEndModel(const std::shared_ptr<Rtl>& model, std::unique_ptr<Replay> traffic)
      : rtl(model),
        replay(std::move(traffic)),
        eval([&top = *model] { top.eval(); }),
        trace([&top = *model](VerilatedFstC& waves, int levels) { top.trace(&waves, levels); }),
        clk_i(model->clk_i),
        ctrl_i(model->ctrl_i),
        protocol_o(model->protocol_o),
        streams_o(bytes_of_pin(model->streams_o)) {}

  std::shared_ptr<VerilatedModel> rtl;
  std::unique_ptr<Replay> replay;
  std::function<void()> eval;
  std::function<void(VerilatedFstC&, int levels)> trace;

  CData& clk_i;
  decltype(VCore::front_end_ctrl_o) ctrl_i;
  decltype(VCore::protocol_i) protocol_o;
  PinBytes streams_o;
};

// The Verilated class `Rtl`, driven by a `Traffic(fixture, rtl, arguments...)`, which is a Replay.
template <typename Rtl, typename Traffic, typename... Arguments>
FrontEndRtl verilated(const Arguments&... arguments) {
  const auto make = [arguments...](const Fixture& fixture) {
    const auto rtl = std::make_shared<Rtl>(&fixture.context, "front_end");
    return std::make_unique<FrontEndModel>(rtl,
                                           std::make_unique<Traffic>(fixture, *rtl, arguments...));
  };
  constexpr bool kIsNarrow = std::is_same_v<decltype(Rtl::streams_o), decltype(VCore::streams_i)>;
  return kIsNarrow ? FrontEndRtl{.narrow = make} : FrontEndRtl{.wide = make};
}

}  // namespace ibscope::sim
