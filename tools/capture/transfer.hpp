#pragma once

#include <chrono>
#include <string>

#include "capture/record.hpp"
#include "capture/rig.hpp"
#include "capture/trace_output.hpp"

namespace ibscope::capture {

// Moves records from an armed device into a trace until the run ends. Between records, it passes
// the controls on to the device, and the progress to the observer and the file of metrics.
class Transfer {
 public:
  Transfer(const RecordOptions& options, Rig& rig, Observer& observer, Controls& controls)
      : options_(options),
        rig_(rig),
        device_(rig.device()),
        observer_(observer),
        controls_(controls) {}

  // Gives the device's failure, or nothing. A failure of the trace is thrown.
  std::string run(TraceOutput& output);

  // For a file of metrics, if there is one.
  void update_metrics(const device::Status& total);

 private:
  void attend_despite_failure();
  void obey_controls();
  void show_progress();
  Progress progress_now();

  const RecordOptions& options_;
  Rig& rig_;
  device::Device& device_;
  Observer& observer_;
  Controls& controls_;
  std::chrono::steady_clock::time_point next_progress_;
  std::chrono::steady_clock::time_point next_metrics_;
  device::Status last_status_;
  bool has_metrics_failed_ = false;
  std::string failure_;
  bool is_stopping_ = false;
  bool is_aborting_ = false;
};

}  // namespace ibscope::capture
