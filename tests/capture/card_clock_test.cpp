#include "capture/card_clock.hpp"

#include <gtest/gtest.h>

#include <random>

namespace ibscope::testing {
namespace {

// Uncorrected, the two would be 0.72 s apart after this hour.
TEST(CardClock, FollowsACrystalThatIs200PpmOffAndKnowsItsError) {
  constexpr std::int64_t kStepNs = 5'000'000;
  constexpr std::int64_t kUncertaintyNs = 40'000;
  for (const std::int64_t ppm : {200, -200}) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::uniform_int_distribution<std::int64_t> noise(-kUncertaintyNs, kUncertaintyNs);
    capture::CardClock clock;
    std::int64_t worst_ns = 0;
    std::uint64_t last_ns = 0;
    for (std::int64_t step = 1; step <= 720'000; ++step) {
      const std::int64_t true_ns = step * kStepNs;
      const std::int64_t own_ns = true_ns + true_ns / 1'000'000 * ppm;
      const std::uint64_t corrected_ns = clock.corrected(own_ns);
      if (step % 50 == 0) clock.measure(true_ns - own_ns + noise(random), kUncertaintyNs);
      const auto interval_ns =
          static_cast<double>(corrected_ns - std::exchange(last_ns, corrected_ns));
      ASSERT_NEAR(interval_ns, kStepNs, kStepNs * 701e-6);
      worst_ns = std::max(worst_ns, std::abs(static_cast<std::int64_t>(corrected_ns) - true_ns));
    }
    EXPECT_LE(worst_ns, clock.worst_error_ns());
    EXPECT_LT(clock.worst_error_ns(), 250'000);
  }
}

TEST(CardClock, ChangesNoTimeWhileTheOffsetIsWithinTheUncertainty) {
  capture::CardClock clock;
  clock.corrected(1000);
  clock.measure(300, 500);
  EXPECT_EQ(clock.corrected(1'000'000'000), 1'000'000'000U);
  EXPECT_EQ(clock.worst_error_ns(), 800);
}

}  // namespace
}  // namespace ibscope::testing
