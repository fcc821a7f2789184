#include <nlohmann/json.hpp>
#include <utility>

#include "front_end.hpp"
#include "ualink/bench/rtl.hpp"
#include "ualink/cycle_stream.hpp"
#include "ualink/frames.hpp"
#include "ualink/signal_map.hpp"
#include "ualink/waveform.hpp"

namespace ibscope::ualink {
namespace {

constexpr std::string_view kTapped = "UPLI";

// The cycles of a waveform, up to its end or its first damage.
class WaveformCycles final : public sim::CycleSource {
 public:
  WaveformCycles(sim::FileReplay& replay, sim::Waveform& waveform)
      : replay_(replay), waveform_(waveform) {}

  const sim::Cycle* next() override {
    return replay_.until_damage([this] { return waveform_.next(); });
  }

 private:
  sim::FileReplay& replay_;
  sim::Waveform& waveform_;
};

// Gives the tap the cycles of a waveform, of a trace, or of a pod in another process.
class TapSource final : public sim::TrafficSource {
 public:
  explicit TapSource(sim::Traffic given) : TrafficSource(std::move(given)) {
    if (traffic.feed) pod_.emplace(*traffic.feed);
    if (!traffic.replays(sim::FileReplay::Format::kWaveform)) return;
    const sim::SignalNames& names = traffic.setup.signals;
    if (!names.file.empty()) signals_ = sim::SignalMap::load(names.file);
    if (!names.scope.empty()) signals_.scope = names.scope;
    open_waveform();
  }

  [[nodiscard]] const protocol::Description* description() const override {
    return waveform_ ? waveform_->description() : TrafficSource::description();
  }

  sim::FrontEndRtl rtl() override {
    const bool waits_for_tap = traffic.setup.link.timing == sim::Timing::kKeep;
    return ualink::rtl({[this] { return cycles(); }, waits_for_tap});
  }

  sim::EventSourceFactory model_events() override {
    refuse_rtl_options();
    return sim::ideal_tap([this] { return cycles(); });
  }

  [[nodiscard]] std::optional<double> share_read() const override {
    return waveform_ ? waveform_->file().share_read() : TrafficSource::share_read();
  }

  [[nodiscard]] std::vector<std::string> notices() const override {
    return waveform_ ? waveform_->notices() : TrafficSource::notices();
  }

  void add_to_summary(nlohmann::ordered_json& summary,
                      const device::Status& status) const override {
    const sim::TapFacts facts = waveform_ ? waveform_->facts()
                                : pod_    ? pod_->facts()
                                          : sim::TapFacts();
    summary["end_time_ns"] = nullptr;
    if (status.stop_time_ns) summary["end_time_ns"] = *status.stop_time_ns;
    summary["from_reset"] = facts.from_reset;
    summary["absent_channels"] = facts.absent_channels;
  }

  std::string take_model_report() override { return pod_ ? pod_->report() : ""; }

 private:
  void open_waveform() {
    waveform_.emplace(traffic.replay->waveform(), traffic.replay->path(), signals_);
  }

  std::unique_ptr<sim::CycleSource> cycles() {
    if (pod_) return pod_->cycles();
    if (!traffic.replays(sim::FileReplay::Format::kWaveform)) return sim::cycles_of(packets()());
    // The first run takes the waveform as it was opened, since a pipe cannot be opened twice.
    if (std::exchange(has_run_, true)) open_waveform();
    return std::make_unique<WaveformCycles>(*traffic.replay, *waveform_);
  }

  sim::SignalMap signals_;
  std::optional<sim::Waveform> waveform_;
  std::optional<sim::CycleReceiver> pod_;
  bool has_run_ = false;
};

}  // namespace

const sim::FrontEnd& sim_descriptor() {
  static const sim::FrontEnd kDescriptor{
      .protocol = hw::Protocol::kUalink,
      .tapped = kTapped,
      .make_source = sim::make_source<TapSource>,
      .timings = {sim::Timing::kKeep, sim::Timing::kFlood},
      .other_format = sim::FileReplay::Format::kWaveform,
      .takes_scripts = true,
      .script_model = "pod",
      .lacks_traffic = "UALink needs --replay with a VCD or FST file, or --script FILE.lua",
      .wrong_file = "it is no VCD, FST or trace of {0}"};
  return kDescriptor;
}

}  // namespace ibscope::ualink
