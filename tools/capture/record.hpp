#pragma once

#include <atomic>
#include <exception>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/json.hpp"
#include "capture/observer.hpp"
#include "capture/record_options.hpp"

namespace ibscope::capture {

// How any thread steers a recording. They are looked at between reads, so a run that waits for a
// pipe or a socket sees them only when that brings more or closes.
struct Controls {
  // Ends the run, and saves what was recorded. During an upload, saves the part that has arrived.
  std::stop_token stop;
  // Set it to press the trigger button once. The recording clears it.
  std::atomic<bool> press_button = false;
  // Ends the run, and does not wait for the records that the host does not have yet.
  std::atomic<bool> abort_upload = false;
};

struct Progress {
  [[nodiscard]] analysis::Json json() const;  // As `record --progress` prints it
  [[nodiscard]] std::string text() const;     // One line for people

  // From 0 to 1: of a stream's ring, what waits for the host, and of any other buffer, all.
  [[nodiscard]] double buffer_fill() const;

  const device::Settings& settings;
  device::Status status;
  std::optional<double> share_replayed;
  // Of both directions, in the link time since the progress before.
  double packets_per_second = 0;
  double bits_per_second = 0;
};

struct RecordResult {
  static constexpr std::string_view kMissedTrigger =
      "the trigger never fired; 'ibscope trigger explain' can say why";

  std::string path;  // Where the trace is: the output, or beside it after a late failure
  device::Status status;
  analysis::Json summary;            // As `record --json` prints it
  std::string text;                  // The same for people, in several lines
  std::vector<std::string> notices;  // To show after the summary
  bool missed_trigger = false;       // The run waited for a trigger, and none came
  // Set if the run has a trace and a summary, but failed all the same: an InputError for a replay
  // that was damaged part way, trace::NameTaken, or an IoError for one of several cards.
  std::exception_ptr late_failure;
};

// Records one run into a trace, and returns when it has ended.
//
// Throws InputError for bad options or input, and IoError if the device or the file fails. What
// was recorded until then is kept, and the message says where.
//
// The device sim runs SystemC. Any thread may do that, but only one in a process at a time.
RecordResult record(const RecordOptions& options, Observer& observer, Controls& controls);

}  // namespace ibscope::capture
