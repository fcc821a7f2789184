#include <Veth_wide_front_end.h>

#include <utility>

#include "bench/front_end_model.hpp"
#include "ethernet/bench/rtl.hpp"

namespace ibscope::ethernet {
namespace {

class MacReplay final : public sim::LinkReplay {
 public:
  MacReplay(const sim::Fixture& fixture, Veth_wide_front_end& rtl, std::shared_ptr<Macs> macs,
            bool is_up)
      : LinkReplay(fixture, Macs::kCorePeriod, macs), rtl_(rtl), macs_(std::move(macs)) {
    rtl.rx0_up_i = rtl.rx1_up_i = is_up;
    rtl.rx0_local_fault_i = rtl.rx1_local_fault_i = 0;
    rtl.rx0_remote_fault_i = rtl.rx1_remote_fault_i = 0;
    rtl.rx0_tvalid_i = rtl.rx1_tvalid_i = 0;
  }

  void halt() override {
    LinkReplay::halt();
    rtl_.rx0_tvalid_i = rtl_.rx1_tvalid_i = 0;
  }

  void drive(sim::Femtoseconds now) override {
    LinkReplay::drive(now);
    for (std::size_t dir = 0; dir < hw::kDirections; ++dir) show(dir, macs_->next_word(dir, now));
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
};

}  // namespace

sim::FrontEndRtl mac_rtl(const std::shared_ptr<Macs>& macs, bool is_up) {
  return sim::verilated<Veth_wide_front_end, MacReplay>(macs, is_up);
}

}  // namespace ibscope::ethernet
