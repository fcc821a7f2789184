#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "capture/record_options.hpp"
#include "front_end.hpp"

namespace ibscope::sim {
class Bench;
}

namespace ibscope::capture {

// The device that the options name, and the simulation behind it if there is one.
class Analyzer {
 public:
  // A trigger may name the fields of a description, which only the open device or replay has.
  using SettingsFor = std::function<device::Settings(const protocol::Description*)>;

  Analyzer(const RecordOptions& options, const SettingsFor& settings_for);

  // As the device will run with them.
  [[nodiscard]] const device::Settings& settings() const { return settings_; }
  [[nodiscard]] device::Device& device() const { return *device_; }
  [[nodiscard]] sim::TrafficSource& source() const { return *source_; }
  // Null unless the link carries a file.
  [[nodiscard]] const sim::FileReplay* replay() const { return source_->traffic.replay.get(); }

  // What the RTL gets of the link. Nothing unless that is simulated, and has lanes.
  [[nodiscard]] std::optional<sim::Feed> feed() const;
  // Throws InputError for settings that need lanes, if the RTL is fed without.
  void check_feed(const device::Settings& settings) const;

  // Whether the records take long to reach the host.
  [[nodiscard]] bool uploads() const;
  // False where there are no lanes, or where we make the link and so know that it trains.
  [[nodiscard]] bool may_lack_lock() const;
  // What the replayed file lacks of its own link. Of a pipe, as far as it has been read.
  [[nodiscard]] Omitted omitted_by_source() const;
  void save_waves(bool run_was_good) const;

 private:
  void open_real(const RecordOptions& options);
  void open_simulated(const RecordOptions& options);

  device::Settings settings_;
  std::unique_ptr<sim::TrafficSource> source_;
  std::shared_ptr<sim::Bench> bench_;
  std::unique_ptr<device::Device> device_;
};

}  // namespace ibscope::capture
