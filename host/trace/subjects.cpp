#include "ibscope/trace/subjects.hpp"

#include <system_error>
#include <utility>

namespace ibscope::trace {

const Entry* Subjects::next_near_the_start() {
  if (first_ns_) {
    waiting_.pop_front();
  } else {
    read_to_first_frame();
  }
  if (!waiting_.empty()) return &waiting_.front();
  if (damage_) std::rethrow_exception(std::exchange(damage_, nullptr));
  if (!std::exchange(may_read_ahead_, false)) return reader_.next();
  try {
    ahead_ = std::make_unique<ReadAhead>(reader_);
  } catch (const std::system_error&) {
    return reader_.next();
  }
  return ahead_->next();
}

// Times count from the first frame, so the events before it wait until it is read. If there is
// none, or they are too many to hold, they count from the first event.
void Subjects::read_to_first_frame() {
  constexpr std::size_t kMostWaiting = 100'000;
  try {
    while (!first_ns_ && waiting_.size() < kMostWaiting) {
      const Entry* const entry = reader_.next();
      if (entry == nullptr) break;
      waiting_.push_back(*entry);
      if (entry->record.is_packet()) first_ns_ = entry->record.time_ns;
    }
  } catch (const DamagedFile&) {
    damage_ = std::current_exception();
  }
  previous_frame_ns_ = first_ns_.value_or(waiting_.empty() ? 0 : waiting_.front().record.time_ns);
  first_ns_ = previous_frame_ns_;
}

}  // namespace ibscope::trace
