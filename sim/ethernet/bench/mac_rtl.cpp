#include <Veth_wide_front_end.h>

#include <algorithm>
#include <utility>

#include "bench/front_end_model.hpp"
#include "ethernet/bench/rtl.hpp"

namespace ibscope::ethernet {
namespace {

class MacReplay final : public sim::Replay {
 public:
  MacReplay(const sim::Fixture& fixture, Veth_wide_front_end& rtl, std::shared_ptr<Macs> macs,
            bool is_up)
      : Replay(fixture, Macs::kCorePeriod), rtl_(rtl), macs_(std::move(macs)) {
    rtl.rx0_up_i = rtl.rx1_up_i = is_up;
    rtl.rx0_local_fault_i = rtl.rx1_local_fault_i = 0;
    rtl.rx0_remote_fault_i = rtl.rx1_remote_fault_i = 0;
    rtl.rx0_tvalid_i = rtl.rx1_tvalid_i = 0;
  }

  void start(sim::Femtoseconds now) override {
    armed_ = now;
    stepped_ns_ = 0;
    rewind_panel();
    macs_->start(now);
  }
  void halt() override {
    macs_->planner().halt();
    rtl_.rx0_tvalid_i = rtl_.rx1_tvalid_i = 0;
  }
  [[nodiscard]] std::int64_t epoch_ns() const override { return macs_->planner().epoch_ns(); }

  void drive(sim::Femtoseconds now) override {
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) show(dir, macs_->next_word(dir, now));
    core_.time_step_ns_i = 0;
    const std::uint64_t engine_ns =
        static_cast<std::uint64_t>((now - armed_) / sim::kNanosecond) + stepped_ns_;
    const bool has_ended = macs_->planner().finished(now);
    if (has_ended && stop_is_due(engine_ns)) core_.stop_i = 1;
    unsettled_cycles_ -= unsettled_cycles_ != 0;
    if (release_panel()) return;
    const std::uint64_t until_ns = std::min<std::uint64_t>(core_.wake_ns_o, next_change_ns());
    if (engine_ns >= next_change_ns()) make_change();
    if (unsettled_cycles_ != 0 || engine_ns >= until_ns) return;
    if (has_ended && (core_.stop_i != 0 || until_ns == UINT64_MAX)) return;
    core_.time_step_ns_i = macs_->planner().skip_idle(now, until_ns - engine_ns);
    stepped_ns_ += core_.time_step_ns_i;
  }

 private:
  void show(std::size_t dir, const MacWord& word) {
    (dir == 0 ? rtl_.rx0_tvalid_i : rtl_.rx1_tvalid_i) = !word.bytes.empty();
    if (word.bytes.empty()) return;
    // The bytes after a frame's end stay as they were, since a MAC need not clear them.
    copy_bytes(word.bytes, (dir == 0 ? rtl_.rx0_tdata_i : rtl_.rx1_tdata_i).data());
    (dir == 0 ? rtl_.rx0_tkeep_i : rtl_.rx1_tkeep_i) =
        UINT64_MAX >> (Macs::kWordBytes - word.bytes.size());
    (dir == 0 ? rtl_.rx0_tlast_i : rtl_.rx1_tlast_i) = word.is_last;
    (dir == 0 ? rtl_.rx0_tuser_i : rtl_.rx1_tuser_i) = word.is_last && word.is_bad;
  }

  Veth_wide_front_end& rtl_;
  std::shared_ptr<Macs> macs_;
  sim::Femtoseconds armed_ = 0;
  std::uint64_t stepped_ns_ = 0;
};

}  // namespace

sim::FrontEndRtl mac_rtl(const std::shared_ptr<Macs>& macs, bool is_up) {
  return sim::verilated<Veth_wide_front_end, MacReplay>(macs, is_up);
}

}  // namespace ibscope::ethernet
