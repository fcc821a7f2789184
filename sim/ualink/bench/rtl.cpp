#include "ualink/bench/rtl.hpp"

#include <Vupli_front_end.h>
#include <Vupli_wide_front_end.h>

#include <algorithm>

#include "bench/front_end_model.hpp"
#include "bench/stepped_replay.hpp"

namespace ibscope::ualink {
namespace {

template <typename Rtl>
class CycleReplay final : public sim::SteppedReplay {
 public:
  CycleReplay(const sim::Fixture& fixture, Rtl& rtl, const sim::UpliInput& input)
      : SteppedReplay(fixture, input.waits), rtl_(rtl), open_(input.open) {
    show({});
  }

 private:
  std::uint64_t rewind() override {
    source_ = open_();
    const std::uint64_t start_ns = source_->start_ns();
    next_ = source_->next();
    return start_ns;
  }
  [[nodiscard]] std::optional<std::uint64_t> next_time_ns() const override {
    return next_ != nullptr ? std::optional(next_->time_ns) : std::nullopt;
  }
  void show_next() override {
    show(*next_);
    next_ = source_->next();
  }
  void show_nothing() override { show({}); }
  [[nodiscard]] bool front_end_is_full() const override { return rtl_.upli_hold_o != 0; }

  void show(const sim::Cycle& cycle) {
    std::ranges::copy(cycle.wires, rtl_.upli_wires_i.data());
    rtl_.upli_known_i = cycle.known.to_ullong();
    rtl_.upli_unknown_i = cycle.unknown.to_ullong();
    rtl_.upli_cycle_i =
        cycle.number & static_cast<std::uint64_t>(protocol::ones(upli::kCycle.bits));
  }

  Rtl& rtl_;
  sim::CycleSourceFactory open_;
  std::unique_ptr<sim::CycleSource> source_;
  const sim::Cycle* next_ = nullptr;
};

}  // namespace

sim::FrontEndRtl rtl(const sim::UpliInput& input) {
  return {sim::verilated<Vupli_front_end, CycleReplay<Vupli_front_end>>(input).narrow,
          sim::verilated<Vupli_wide_front_end, CycleReplay<Vupli_wide_front_end>>(input).wide};
}

}  // namespace ibscope::ualink
