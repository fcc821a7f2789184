#pragma once

#include <functional>
#include <memory>

namespace ibscope::sim {

struct Fixture;
struct FrontEndModel;

// A front end's RTL with the traffic for it, which a Bench calls once to build it in. Each front
// end offers one in sim/NAME/bench/rtl.hpp, and makes it with `verilated` in front_end_model.hpp.
using FrontEndRtl = std::function<std::unique_ptr<FrontEndModel>(const Fixture&)>;

}  // namespace ibscope::sim
