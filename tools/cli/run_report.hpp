#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/device/device.hpp"
#include "record_options.hpp"
#include "upli/cycle.hpp"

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
  bool link_was_up = false;
  std::vector<Trigger> triggers;
};

std::string settings_json(const RecordOptions& options, const device::Settings& settings,
                          const device::Info& info);
std::string summary_json(const Tally& tally, const device::Status& status,
                         const device::Settings& settings, const std::optional<sim::TapFacts>& tap);
std::string summary_text(const Tally& tally, const device::Status& status,
                         const device::Settings& settings, const std::string& path, bool simulated);
std::string progress_json(const device::Status& status, const device::Settings& settings,
                          std::optional<double> share_replayed);
std::string progress_text(const device::Status& status, const device::Settings& settings,
                          std::optional<double> share_replayed);

}  // namespace ibscope::cli
