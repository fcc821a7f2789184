#pragma once

#include <memory>
#include <string>

#include "analysis/reports/report.hpp"

namespace ibscope::analysis {

std::unique_ptr<Report> congestion_report(const ReportOptions& options);
std::string congestion_text(const Json& report);

// Counts the signs of congestion that a listener is told of.
struct CongestionTotals {
  void add(const Notification& notification) { ++(notification.is_cnp ? cnps : becns); }
  // A frame may be about several priorities, and counts once. Gives whether it was new.
  bool add(const Pause& pause) {
    const bool counts = pause.quanta != 0 && pause.frame != last_pause_frame;
    if (counts) ++pause_frames, last_pause_frame = pause.frame;
    return counts;
  }
  [[nodiscard]] Json json() const {
    return {{"marks", marks}, {"cnps", cnps}, {"becns", becns}, {"pause_frames", pause_frames}};
  }

  std::uint64_t marks = 0;
  std::uint64_t cnps = 0;
  std::uint64_t becns = 0;
  std::uint64_t pause_frames = 0;
  std::uint64_t last_pause_frame = 0;
};

// As in "3 marks, 2 CNPs and 1 pause frame", from those totals. Empty if there are none.
std::string congestion_in_words(const Json& totals);

}  // namespace ibscope::analysis
