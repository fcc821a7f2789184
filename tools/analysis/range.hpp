#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::analysis {

// A part of a trace, with both ends included. It is found while the trace is read.
class Range {
 public:
  // A frame number, a time since the first frame with its unit, a marker's text, or "trigger".
  struct Bound {
    static Bound parse(std::string_view text);

    std::optional<std::uint64_t> frame, time_ns;
    std::string marker;
    bool is_excluded = false;  // For a time at the end: entries of that very time are outside
  };

  // Takes each entry in turn, and says whether it is inside.
  bool add(const protocol::Subject& subject, const trace::Entry& entry) {
    return (!from && !to) || follow(subject, entry);
  }
  // Of frames that have been added.
  [[nodiscard]] bool holds(std::uint64_t frame) const {
    return (!from && !to) || (frame >= first_frame_ && frame <= last_frame_);
  }
  [[nodiscard]] bool is_past() const { return is_past_; }
  // Throws InputError if the trace lacked a marker, or the ends are the wrong way round.
  void check(const std::string& file) const;

  std::optional<Bound> from, to;

 private:
  bool follow(const protocol::Subject& subject, const trace::Entry& entry);

  bool has_begun_ = false;
  bool is_past_ = false;
  std::uint64_t first_frame_ = UINT64_MAX;
  std::uint64_t last_frame_ = 0;
};

}  // namespace ibscope::analysis
