#pragma once

#include <functional>
#include <memory>

namespace ibscope::sim {

struct Fixture;
struct FrontEndModel;

// A front end's RTL with the traffic for it, which a Bench calls once to build it in. Each front
// end offers one in sim/NAME/bench/rtl.hpp, and makes it with `verilated` in front_end_model.hpp.
struct FrontEndRtl {
  using Maker = std::function<std::unique_ptr<FrontEndModel>(const Fixture&)>;

  // For the engine with beats of 16 bytes, and for that with 64. One of them may be empty. If
  // neither is, the bench takes the wide one, unless it is to have the small build of the core.
  Maker narrow;
  Maker wide;
};

}  // namespace ibscope::sim
