#include "analysis/transport/message_index.hpp"

#include <algorithm>

namespace ibscope::analysis {

void MessageIndex::insert(Psn first_psn, Message& message) {
  const auto before = static_cast<std::ptrdiff_t>(count_up_to(first_psn));
  if (before == 0 && unused_ != 0) {
    items_[--unused_] = {first_psn, &message};
  } else {
    items_.insert(items_.begin() + static_cast<std::ptrdiff_t>(unused_) + before,
                  {first_psn, &message});
  }
}

// The items on the shorter side close the hole.
void MessageIndex::erase(Psn first_psn) {
  const auto first = items_.begin() + static_cast<std::ptrdiff_t>(unused_);
  const auto found =
      first->first_psn == first_psn
          ? first
          : std::ranges::lower_bound(first, items_.end(), first_psn, {}, &Item::first_psn);
  if (found - first < items_.end() - found) {
    std::move_backward(first, found, found + 1);
    ++unused_;
  } else {
    items_.erase(found);
  }
  if (unused_ <= items_.size() / 2) return;
  items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(unused_));
  unused_ = 0;
  // Each of thousands of flows may have had its busy time.
  constexpr std::size_t kKeptRoom = 16;
  if (items_.capacity() > kKeptRoom + 8 * items_.size()) items_.shrink_to_fit();
}

// From the end, in steps that double.
std::size_t MessageIndex::search(Psn psn) const {
  const std::span all = items();
  std::size_t end = all.size() - 1;
  std::size_t step = 1;
  for (; step <= end && all[end - step].first_psn > psn; step *= 2) end -= step;
  const std::span rest = all.first(end).last(std::min(step - 1, end));
  return end - (rest.end() - std::ranges::upper_bound(rest, psn, {}, &Item::first_psn));
}

}  // namespace ibscope::analysis
