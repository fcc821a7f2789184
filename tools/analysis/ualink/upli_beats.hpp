#pragma once

#include "ibscope/protocol/upli.hpp"

namespace ibscope::analysis {

// The beats of one transaction in one direction, against what its request says of them. We know
// that a beat holds 64 bytes, and that ReqLen gives the bytes. We do not know how ReqNumBeats
// counts, whether data is aligned within a beat, or how much data a message or an atomic has.
struct UpliBeats {
  static constexpr std::uint64_t kMost = 4;

  static UpliBeats of_data(const upli::Frame& request);
  static UpliBeats of_read_response(const upli::Frame& request);

  // Too few to hold the bytes, however the request is read.
  [[nodiscard]] std::uint64_t missing() const {
    return is_certain && seen < least ? least - seen : 0;
  }
  // They are as many as all of the request's signals suggest.
  [[nodiscard]] bool is_as_expected() const {
    return !is_contradicted && seen >= usual && seen <= most;
  }

  std::uint64_t least = 0;
  std::uint64_t usual = least;  // Fewer are no fault, but not what the request suggests
  std::uint64_t most = kMost;
  bool is_certain = false;       // Of `least`
  bool is_contradicted = false;  // ReqLen suggests one count, and ReqNumBeats another
  std::uint64_t seen = 0;
};

}  // namespace ibscope::analysis
