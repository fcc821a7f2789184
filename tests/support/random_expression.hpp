#pragma once

#include <string>

#include "random.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

// The traffic that expressions take their values from.
struct Sample {
  Sample(const Packets& all, hw::Protocol of = hw::Protocol::kInfiniband)
      : packets(all), protocol(of) {}

  const Packets& packets;
  hw::Protocol protocol;
};

// An expression that the hardware can evaluate. Its values come from the packets, so that
// comparisons are often true and often nearly true.
std::string random_expression(Random& random, const Sample& sample, int depth);

// A `contains` that looks for bytes of one of the packets, in that or another part of it.
std::string random_search(Random& random, const Sample& sample);
// A comparison of one field with another.
std::string random_field_pair(Random& random);

}  // namespace ibscope::testing
