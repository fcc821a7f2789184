#pragma once

#include "random.hpp"
#include "rtl/rig.hpp"

namespace ibscope::testing {

// How many of the compared runs did each thing, so that a test can show that it reached them.
struct Tally {
  int fired = 0;
  int by_timer = 0;
  int by_key = 0;
  int segmented = 0;
  int lost_keys = 0;
  int disarmed = 0;
};

// For that trigger: any mode, window and number of segments, and now and then a limit.
device::Settings random_recording(Random& random, const std::string& trigger, std::size_t packets,
                                  std::uint64_t packet_ns);

// Records the packets on the RTL and on the reference model, and compares all records and counts.
void expect_agreement(Rig& rig, const Packets& packets, const device::Settings& settings,
                      Tally& tally);

}  // namespace ibscope::testing
