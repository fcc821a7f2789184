#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/device/device.hpp"
#include "record_options.hpp"
#include "ualink/cycle.hpp"

namespace ibscope::cli {

// What has gone into the trace.
struct Tally {
  struct Trigger {
    std::uint64_t time_ns;
    std::optional<std::uint64_t> frame;
  };

  void add(const Record& record);

  std::uint64_t packets = 0;
  std::uint64_t link_packets = 0;
  std::uint64_t lost = 0;
  std::uint64_t errors = 0;
  std::uint64_t unsuccessful_beats = 0;
  bool link_was_up = false;
  std::vector<Trigger> triggers;
};

// What had yet to act when the run ended.
struct Unfinished {
  Unfinished(const device::Status& status, const sim::PinChanges& pins);

  std::optional<std::uint64_t> timeout_in_ns;
  std::uint64_t inputs = 0;  // Of --inputs and --press-at
  std::uint64_t first_input_in_ns = 0;
};

// A line for each kind of thing that had yet to act.
std::vector<std::string> notices_of(const Unfinished& unfinished, bool idling_would_help);

std::string settings_json(const RecordOptions& options, const device::Settings& settings,
                          const device::Info& info);
std::string summary_json(const Tally& tally, const device::Status& status,
                         const device::Settings& settings, const Unfinished& unfinished,
                         const std::optional<sim::TapFacts>& tap);
std::string summary_text(const Tally& tally, const device::Status& status,
                         const device::Settings& settings, const std::string& path, bool simulated);
// What the trace of a failed run holds.
std::string salvage_text(const Tally& tally, const std::string& path);
std::string progress_json(const device::Status& status, const device::Settings& settings,
                          std::optional<double> share_replayed);
std::string progress_text(const device::Status& status, const device::Settings& settings,
                          std::optional<double> share_replayed);

}  // namespace ibscope::cli
