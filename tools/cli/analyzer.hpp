#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ibscope/usb/port.hpp"
#include "link/file_replay.hpp"
#include "record_options.hpp"
#include "shell/script_run.hpp"
#include "ualink/cycle_stream.hpp"

namespace ibscope::sim {
class Bench;
}

namespace ibscope::cli {

// Whether --device names something that runs in this program.
bool is_simulated(const std::string& device);

// The device that --device names, and the simulation behind it if there is one.
class Analyzer {
 public:
  Analyzer(const RecordOptions& options, const device::Settings& settings);

  [[nodiscard]] device::Device& device() const { return *device_; }
  // Whether the records take long to reach the host.
  [[nodiscard]] bool uploads() const { return usb::is_usb_name(device_->info().name); }
  [[nodiscard]] std::optional<double> share_replayed() const;
  // Why a replay ended before its file did; empty if none did.
  [[nodiscard]] std::string replay_fault() const { return replay_ ? replay_->fault() : ""; }
  // False where we make the link, and so know that it trains.
  [[nodiscard]] bool may_lack_lock() const {
    return !taps_upli() && (replay_ ? replay_->holds_lanes() : !script_);
  }
  [[nodiscard]] bool taps_upli() const { return device_->info().protocol == hw::Protocol::kUalink; }
  [[nodiscard]] sim::TapFacts tap_facts() const;
  // What the replayed file lacks of its own link. Of a pipe, as far as it has been read.
  [[nodiscard]] Omitted omitted_by_source() const;
  [[nodiscard]] bool replays_a_gap() const { return replay_ && replay_->has_passed_a_break(); }
  [[nodiscard]] std::vector<std::string> notices() const {
    return replay_ ? replay_->notices() : std::vector<std::string>();
  }
  // Once the run has ended. Empty unless a pod was recorded.
  [[nodiscard]] std::string pod_report() const { return pod_ ? pod_->report() : ""; }
  // Ends the script, if there is one, and gives its status.
  [[nodiscard]] int end_script() const { return script_ ? script_->finish() : kDone; }
  void save_waves(const device::Settings& settings, bool run_was_good) const;

 private:
  [[nodiscard]] sim::PacketSourceFactory packets(bool has_lanes) const;
  void open_simulation(const RecordOptions& options, const sim::Setup& setup);
  void open_model(const sim::Setup& setup);
  void open_rtl(const sim::Setup& setup, const std::optional<sim::UpliInput>& tap);
  sim::UpliInput upli_input(const sim::Setup& setup);

  std::string waves_;
  std::unique_ptr<sim::FileReplay> replay_;
  std::unique_ptr<ScriptRun> script_;
  std::unique_ptr<sim::CycleReceiver> pod_;
  std::shared_ptr<sim::Bench> bench_;
  std::unique_ptr<device::Device> device_;
};

}  // namespace ibscope::cli
