#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ibscope/bytes.hpp"

namespace ibscope::analysis {

// The header with which a class sends more than fits into one MAD.
struct RmppHeader {
  enum Type : std::uint8_t { kNone, kData, kReceipt, kStop, kAbort };

  // Of type kNone if the MAD has none, or does not use it.
  static RmppHeader of(Bytes mad);

  std::uint8_t type = kNone;
  bool is_last = false;
  std::uint8_t status = 0;
  std::uint32_t segment = 0;
  std::uint32_t payload_bytes = 0;
};

// Collects the segments of one transfer, in any order.
class RmppTransfer {
 public:
  // False if it had that segment already.
  bool add(Bytes mad);

  [[nodiscard]] bool has(std::uint32_t segment) const { return segments_.contains(segment); }
  [[nodiscard]] std::size_t segments() const { return segments_.size(); }
  [[nodiscard]] bool is_whole() const { return last_ != 0 && in_order_ >= last_; }
  [[nodiscard]] std::uint32_t last_segment() const { return last_; }
  // Of the data up to the first missing segment.
  [[nodiscard]] std::size_t bytes() const { return data().size(); }
  // Gives each whole record of an SA's table as an answer of its own, and their number.
  std::size_t records(Bytes request, std::vector<std::vector<std::uint8_t>>& mads) const;

 private:
  [[nodiscard]] std::vector<std::uint8_t> data() const;

  std::map<std::uint32_t, std::vector<std::uint8_t>> segments_;
  std::uint32_t in_order_ = 0;  // All up to it are here
  std::uint32_t last_ = 0;
};

// A response as fields should see it: with the method of its request.
std::vector<std::uint8_t> as_answer(Bytes request, Bytes response);

}  // namespace ibscope::analysis
