#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/json.hpp"
#include "capture/analyzer.hpp"

namespace ibscope::capture {

// What has gone into the trace.
struct Tally {
  struct Trigger {
    std::uint64_t time_ns;
    std::optional<std::uint64_t> frame;
  };

  // `frame` is the record's number in a trace that has other cards' frames too.
  void add(const Record& record, std::uint64_t frame = 0);
  [[nodiscard]] std::uint64_t frames() const { return packets + link_packets; }

  std::uint64_t packets = 0;
  std::uint64_t link_packets = 0;
  std::uint64_t lost = 0;
  std::uint64_t errors = 0;
  std::uint64_t unsuccessful_beats = 0;
  bool link_was_up = false;
  // For each direction, the state in which its receiver got furthest.
  std::array<hw::LinkState, hw::kDirections> best_links{};
  std::vector<Trigger> triggers;  // The first ones
};

// All that is said about one run, in its trace and to the user.
class RunReport {
 public:
  RunReport(const RecordOptions& options, const device::Settings& settings,
            const Analyzer& analyzer)
      : options_(options), settings_(settings), analyzer_(analyzer) {}

  // How the run was asked for.
  [[nodiscard]] analysis::Json settings() const;

  // The rest is for a run that has ended.
  [[nodiscard]] analysis::Json summary() const;
  [[nodiscard]] std::string text(const std::string& path) const;
  // What may be missing from the trace, and what had yet to act.
  [[nodiscard]] std::vector<std::string> notices() const;
  [[nodiscard]] bool missed_trigger() const;
  // What the trace of a failed run holds.
  [[nodiscard]] std::string salvage_text(const std::string& path) const;

  Tally tally;
  device::Status status;  // At the end of the run

 private:
  [[nodiscard]] std::uint64_t overwritten() const;
  // The changes of --inputs and --press-at that the run did not reach, in order.
  [[nodiscard]] sim::PinChanges inputs_to_come() const;

  const RecordOptions& options_;
  const device::Settings& settings_;
  const Analyzer& analyzer_;
};

}  // namespace ibscope::capture
