#pragma once

#include <chrono>
#include <string>

#include "capture/analyzer.hpp"
#include "capture/record.hpp"
#include "capture/run_report.hpp"
#include "ibscope/trace/writer.hpp"

namespace ibscope::capture {

// Moves records from an armed device into a trace until the run ends. Between records, it passes
// the controls on to the device, and the progress to the observer.
class Transfer {
 public:
  Transfer(const Analyzer& analyzer, const device::Settings& settings, Observer& observer,
           Controls& controls)
      : analyzer_(analyzer),
        device_(analyzer.device()),
        settings_(settings),
        observer_(observer),
        controls_(controls) {}

  // Gives the device's failure, or nothing. A failure of the trace is thrown.
  std::string run(trace::OutputFile& file, trace::Writer& writer, Tally& tally);

 private:
  void attend_despite_failure();
  void obey_controls();
  void show_progress();

  const Analyzer& analyzer_;
  device::Device& device_;
  const device::Settings& settings_;
  Observer& observer_;
  Controls& controls_;
  std::chrono::steady_clock::time_point next_progress_;
  std::string failure_;
  bool is_stopping_ = false;
  bool is_aborting_ = false;
};

}  // namespace ibscope::capture
