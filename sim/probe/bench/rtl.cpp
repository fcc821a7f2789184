#include "probe/bench/rtl.hpp"

#include <Vprobe_front_end.h>
#include <Vprobe_wide_front_end.h>

#include <algorithm>

#include "bench/front_end_model.hpp"
#include "bench/stepped_replay.hpp"

namespace ibscope::probe {
namespace {

// The numbers are those of probe_pkg's carries_e.
std::uint8_t carries_of(const Description& description) {
  return !description.carried ? 0 : description.carried == hw::Protocol::kInfiniband ? 2 : 1;
}

// Each beat of a frame is a sample. A last one, with nothing in it, has the time of the end.
template <typename Rtl>
class FrameReplay final : public sim::SteppedReplay {
 public:
  FrameReplay(const sim::Fixture& fixture, Rtl& rtl, const Description* description,
              FrameSourceFactory open)
      : SteppedReplay(fixture), rtl_(rtl), open_(std::move(open)) {
    rtl_.carries_i = carries_of(*description);
    rtl_.valid_i = rtl_.busy_i = 0;
  }

 private:
  static constexpr std::size_t kBeatBytes = sizeof(std::remove_reference_t<decltype(Rtl::data_i)>);

  std::uint64_t rewind() override {
    source_ = open_();
    frame_ = source_->next();
    sent_bytes_ = 0;
    has_told_end_ = false;
    return source_->start_ns();
  }

  [[nodiscard]] std::optional<std::uint64_t> next_time_ns() const override {
    if (frame_ != nullptr) return frame_->time_ns;
    return has_told_end_ ? std::nullopt : std::optional(source_->end_ns());
  }

  void show_next() override {
    if (frame_ == nullptr) {
      has_told_end_ = true;
      return;
    }
    rtl_.is_gap_i = frame_->ending == Ending::kLost;
    const hw::Uint128 lost = frame_->is_down ? 0 : 1;
    const Bytes rest =
        rtl_.is_gap_i != 0 ? bytes_of(lost).first(1) : Bytes(frame_->bytes).subspan(sent_bytes_);
    const Bytes beat = rest.first(std::min<std::size_t>(rest.size(), kBeatBytes));
    const bool is_last = beat.size() < kBeatBytes;
    const Ending ending = rtl_.is_gap_i != 0 ? Ending::kWhole : frame_->ending;

    rtl_.valid_i = 1;
    rtl_.dir_i = frame_->dir;
    rtl_.is_carried_i = frame_->is_carried;
    rtl_.time_ns_i = engine_ns();
    rtl_.ending_i = static_cast<std::uint8_t>(is_last ? ending : Ending::kNone);
    rtl_.count_i = beat.size() % kBeatBytes;
    std::fill_n(rtl_.data_i.data(), kBeatBytes / sizeof(EData), 0);
    copy_bytes(beat, rtl_.data_i.data());
    sent_bytes_ = is_last ? 0 : sent_bytes_ + kBeatBytes;
    if (!is_last) return;
    const std::uint64_t time_ns = frame_->time_ns;
    frame_ = source_->next();
    rtl_.busy_i = frame_ != nullptr && frame_->time_ns == time_ns;
  }

  void show_nothing() override { rtl_.valid_i = 0; }
  [[nodiscard]] bool front_end_is_full() const override { return rtl_.hold_o != 0; }
  [[nodiscard]] bool front_end_keeps_order() const override { return true; }

  Rtl& rtl_;
  FrameSourceFactory open_;
  std::unique_ptr<FrameSource> source_;
  const Frame* frame_ = nullptr;
  std::size_t sent_bytes_ = 0;  // Of that frame
  bool has_told_end_ = false;
};

}  // namespace

sim::FrontEndRtl rtl(const Description& description, const FrameSourceFactory& open) {
  using Narrow = Vprobe_front_end;
  using Wide = Vprobe_wide_front_end;
  return {sim::verilated<Narrow, FrameReplay<Narrow>>(&description, open).narrow,
          sim::verilated<Wide, FrameReplay<Wide>>(&description, open).wide};
}

}  // namespace ibscope::probe
