#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "analysis/congestion/signs.hpp"
#include "analysis/index/scan.hpp"

namespace ibscope::analysis {

// When one direction had any priority paused. The spans are kept in a temporary file.
class PausedTime {
 public:
  void add(std::uint8_t priority, std::uint64_t time_ns, std::uint64_t duration_ns);
  // All pauses end here at the latest.
  void cut(std::uint64_t time_ns);

  // How much of the time up to then was paused.
  [[nodiscard]] std::uint64_t ns_until(std::uint64_t time_ns) const;

 private:
  struct Span {
    std::uint64_t from_ns = 0;
    std::uint64_t to_ns = 0;
    std::uint64_t earlier_ns = 0;  // The sum of the spans before it
  };

  [[nodiscard]] std::span<Span> spans() const;
  void update(std::uint64_t time_ns);

  std::array<std::uint64_t, kPriorities + 1> until_ns_{};
  Spill spans_;
};

}  // namespace ibscope::analysis
