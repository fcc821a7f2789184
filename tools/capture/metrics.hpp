#pragma once

#include <span>
#include <string>

#include "capture/record.hpp"

namespace ibscope::capture {

struct CardProgress {
  std::string device;
  Progress progress;
  std::uint64_t failures = 0;
};

// Replaces the file with the counts, in Prometheus's text format.
void write_metrics(const std::string& path, std::span<const CardProgress> cards);

}  // namespace ibscope::capture
