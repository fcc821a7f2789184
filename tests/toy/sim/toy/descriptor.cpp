#include "front_end.hpp"
#include "toy/bench/rtl.hpp"

namespace ibscope::toy {
namespace {

class WordSource final : public sim::TrafficSource {
 public:
  using TrafficSource::TrafficSource;

  sim::FrontEndRtl rtl() override { return toy::rtl(packets()); }
};

}  // namespace

const sim::FrontEnd& sim_descriptor() {
  static const sim::FrontEnd kDescriptor{.protocol = hw::Protocol{15},
                                         .tapped = "the toy bus",
                                         .make_source = sim::make_source<WordSource>};
  return kDescriptor;
}

}  // namespace ibscope::toy
