#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "front_end.hpp"
#include "ibscope/text.hpp"
#include "probe/bench/rtl.hpp"
#include "probe/waveform.hpp"

namespace ibscope::probe {
namespace {

using ReplayFormat = sim::FileReplay::Format;

// The frames of a waveform, up to its end or its first damage.
class WaveformFrames final : public FrameSource {
 public:
  WaveformFrames(sim::FileReplay& replay, Waveform& waveform)
      : replay_(replay), waveform_(waveform) {}

  [[nodiscard]] std::uint64_t start_ns() const override { return 0; }
  const Frame* next() override {
    return replay_.until_damage([this] { return waveform_.next(); });
  }
  [[nodiscard]] std::uint64_t end_ns() const override { return waveform_.now_ns(); }

 private:
  sim::FileReplay& replay_;
  Waveform& waveform_;
};

// Gives the front end the frames of a waveform, or of a trace.
class ProbeSource final : public sim::TrafficSource {
 public:
  explicit ProbeSource(sim::Traffic given) : TrafficSource(std::move(given)) {
    if (!traffic.replays(ReplayFormat::kWaveform)) return;
    if (traffic.setup.signals.probe.empty())
      throw InputError("a probe needs --probe FILE, which names the waveform's signals");
    if (!traffic.setup.signals.file.empty())
      throw InputError("give --probe or --signals, not both");
    probe_ = ProbeFile::load(traffic.setup.signals);
    open_waveform();
  }

  [[nodiscard]] const protocol::Description* description() const override {
    return waveform_ ? &waveform_->description() : TrafficSource::description();
  }

  sim::FrontEndRtl rtl() override {
    sim::FrontEndRtl both = probe::rtl(own_description(), [this] { return frames(); });
    const auto is_wide = [](const WiredChannel& one) {
      return one.data && one.data->bits > 8 * hw::kGranuleBytes;
    };
    if (!waveform_ || std::ranges::none_of(waveform_->probe().channels, is_wide)) both.wide = {};
    return both;
  }

  sim::EventSourceFactory model_events() override {
    refuse_rtl_options();
    return ideal_tap(own_description(), [this] { return frames(); });
  }

  [[nodiscard]] std::optional<double> share_read() const override {
    return waveform_ ? waveform_->file().share_read() : TrafficSource::share_read();
  }

  [[nodiscard]] std::vector<std::string> notices() const override {
    return waveform_ ? waveform_->notices() : TrafficSource::notices();
  }

  void add_to_summary(nlohmann::ordered_json& summary,
                      const device::Status& status) const override {
    summary["end_time_ns"] = nullptr;
    if (status.stop_time_ns) summary["end_time_ns"] = *status.stop_time_ns;
    summary["from_reset"] = waveform_ && waveform_->has_all_frames();
    if (waveform_) summary["unfinished_packets"] = waveform_->unfinished_packets();
  }

 private:
  [[nodiscard]] const Description& own_description() const {
    if (const Description* const own = Description::in(description())) return *own;
    throw InputError(std::string(traffic.front_end.lacks_traffic));
  }

  void open_waveform() {
    waveform_.emplace(traffic.replay->waveform(), traffic.replay->path(), probe_);
  }

  std::unique_ptr<FrameSource> frames() {
    if (!traffic.replays(ReplayFormat::kWaveform)) return frames_of(packets()());
    // The first run takes the waveform as it was opened, since a pipe cannot be opened twice.
    if (std::exchange(has_run_, true)) open_waveform();
    return std::make_unique<WaveformFrames>(*traffic.replay, waveform_.value());
  }

  ProbeFile probe_;
  std::optional<Waveform> waveform_;
  bool has_run_ = false;
};

}  // namespace

const sim::FrontEnd& sim_descriptor() {
  static const sim::FrontEnd kDescriptor{
      .protocol = hw::Protocol::kProbe,
      .tapped = "a probe's bus",
      .make_source = sim::make_source<ProbeSource>,
      .other_format = ReplayFormat::kWaveform,
      .lacks_traffic = "a probe needs --replay with a VCD or FST file",
      .wrong_file = "it is no VCD, FST or trace of {0}"};
  return kDescriptor;
}

}  // namespace ibscope::probe
