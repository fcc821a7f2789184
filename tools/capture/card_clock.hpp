#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace ibscope::capture {

// Turns one card's times into those of another. Crystals differ by up to 100 ppm, which is eight
// seconds a day, so the offset is measured again and again. The correction follows it gradually,
// so that times never run backwards, and no interval changes by more than 500 ppm.
class CardClock {
 public:
  // The other card's time was `offset_ns` ahead, give or take `uncertainty_ns`.
  void measure(std::int64_t offset_ns, std::int64_t uncertainty_ns) {
    if (std::abs(offset_ns - target_ns_) > uncertainty_ns) target_ns_ = offset_ns;
    worst_error_ns_ = std::max(worst_error_ns_, std::abs(offset_ns - applied_ns_) + uncertainty_ns);
  }
  // For a card that has started a new run, and so a new clock.
  void restart(std::int64_t offset_ns) {
    target_ns_ = applied_ns_ = offset_ns;
    moved_at_ns_ = 0;
  }

  // Times must come in their order, or nearly so.
  std::uint64_t corrected(std::uint64_t time_ns) {
    if (moved_at_ns_ == 0 || applied_ns_ == target_ns_) {
      moved_at_ns_ = time_ns;
    } else if (time_ns > moved_at_ns_) {
      const auto most = static_cast<std::int64_t>((time_ns - moved_at_ns_) / kNsForEachStep);
      applied_ns_ += std::clamp(target_ns_ - applied_ns_, -most, most);
      moved_at_ns_ += most * kNsForEachStep;
    }
    return time_ns + applied_ns_;
  }

  [[nodiscard]] std::int64_t correction_ns() const { return applied_ns_; }
  // The most by which a corrected time may have been off, at any measurement.
  [[nodiscard]] std::int64_t worst_error_ns() const { return worst_error_ns_; }

 private:
  static constexpr std::uint64_t kNsForEachStep = 2000;

  std::int64_t target_ns_ = 0;
  std::int64_t applied_ns_ = 0;
  std::uint64_t moved_at_ns_ = 0;
  std::int64_t worst_error_ns_ = 0;
};

}  // namespace ibscope::capture
