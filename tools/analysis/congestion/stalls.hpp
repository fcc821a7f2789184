#pragma once

#include <cstdint>
#include <optional>

namespace ibscope::analysis {

// A time without a break in which a sender may not send: it is paused, or has no credit.
struct Stall {
  std::int64_t from_ns = 0;
  std::int64_t to_ns = 0;
  std::uint64_t from_frame = 0;
  std::uint64_t to_frame = 0;  // The latest that set its end
  std::uint64_t requests = 0;  // The frames that began or renewed it
};

// Joins the requests to one sender into stalls. Each request replaces the one that is running.
class Stalls {
 public:
  static constexpr std::uint64_t kUntilReleased = UINT64_MAX;

  // A duration of 0 releases the sender. Gives the stall that is over by then, if there is one.
  std::optional<Stall> add(std::uint64_t frame, std::int64_t time_ns, std::uint64_t duration_ns);
  // Ends the running one here at the latest, where the trace stops showing it.
  std::optional<Stall> cut(std::int64_t time_ns);

  [[nodiscard]] const std::optional<Stall>& running() const { return running_; }

 private:
  std::optional<Stall> running_;
};

}  // namespace ibscope::analysis
