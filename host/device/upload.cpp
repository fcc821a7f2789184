#include "upload.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "ibscope/error.hpp"

namespace ibscope::device {
namespace {

// An upload limit is best shared out once the run is over, when one side of a trigger can have what
// the other does not use. A run that goes on for longer than so many waits is not waited for.
constexpr int kMostLooksWithoutShare = 10;

std::uint64_t in_granules(std::uint64_t bytes) { return bytes - bytes % hw::kGranuleBytes; }

}  // namespace

void Segment::upload(Engine& engine, std::uint64_t from, std::uint64_t to) const {
  while (from < to) {
    const std::uint64_t offset = reader.offset_of(from);
    const std::uint64_t bytes = std::min(to - from, reader.ring_bytes() - offset);
    engine.upload(ring_offset + offset, bytes);
    from += bytes;
  }
}

WindowUpload::WindowUpload(Engine& engine, Bytes ring, const Settings& settings,
                           std::int64_t epoch_ns, Segment& segment)
    : engine_(engine),
      ring_(ring),
      settings_(settings),
      shape_(settings),
      epoch_ns_(epoch_ns),
      segment_(segment) {
  if (settings.upload_bytes == 0) share_ = ring.size();
}

Segment WindowUpload::segment_of(std::uint32_t number, std::uint64_t start) const {
  if (number >= settings_.segments)
    throw IoError("the device is faulty: it recorded too many segments");
  const std::size_t size = ring_.size() / settings_.segments;
  return {RingReader(ring_.subspan(number * size, size), epoch_ns_, start), number * size};
}

void WindowUpload::advance(bool aborted, bool may_block) {
  if (!finished_ && !failure_) {
    try {
      look(!has_work(aborted), may_block);
    } catch (const IoError&) {
      failure_ = std::current_exception();
    }
    share_out();
  }
  if (!has_work(aborted)) {
    if (failure_) std::rethrow_exception(failure_);
    return;
  }
  if (!extent_) begin_window();
  try {
    step(aborted);
  } catch (const IoError&) {
    if (!failure_) failure_ = std::current_exception();
    cut_off_ = true;
    if (extent_->anchor_end == 0 && extent_->high > unread_.front().anchor) start_reading();
  }
}

void WindowUpload::look(bool is_idle, bool may_block) {
  const Progress progress = engine_.wait(0, is_idle ? seen_ : 0, may_block);
  seen_ = progress.committed;
  add_closed(progress.landmarks);
  if (!progress.finished) add_open(progress);
  finished_ = progress.finished;
}

// Each segment's end record says where the one before it starts.
void WindowUpload::add_closed(const ibscope_ioc_landmarks& marks) {
  std::vector<Part> newest_first;
  std::uint64_t end = marks.open_start;
  std::uint64_t start = marks.closed_start;
  for (std::uint32_t number = marks.closed_segments; number-- > closed_segments_;) {
    Segment segment = segment_of(number, start);
    segment.upload(engine_, segment.reader.end_record_before(end), end);
    const auto window = segment.reader.find_window(end, shape_.size, shape_.before_trigger);
    // A window without a trigger is kept only if there is no other.
    if (window.closing.trigger_position != UINT64_MAX || number == 0)
      newest_first.push_back({number, start, window.earliest, window.anchor, end, true});
    end = std::exchange(start, window.closing.previous_start);
  }
  closed_segments_ = std::max(closed_segments_, marks.closed_segments);
  for (auto part = newest_first.rbegin(); part != newest_first.rend(); ++part) add(*part);
}

// Without a trigger, it is a run that broke off, and the window is the last that it committed.
void WindowUpload::add_open(const Progress& progress) {
  const ibscope_ioc_landmarks& marks = progress.landmarks;
  if (marks.flags == 0 || progress.committed == marks.open_start) return;
  const bool has_trigger = (marks.flags & IBSCOPE_LANDMARKS_TRIGGER) != 0;
  const std::uint64_t anchor = has_trigger ? marks.open_trigger : marks.recent_record;
  if (anchor < marks.open_start || anchor >= progress.committed ||
      (anchor | marks.open_start | progress.committed) % hw::kGranuleBytes != 0) {
    throw IoError("the device is faulty: it puts a record outside its segment");
  }
  const auto back_from = [&marks](std::uint64_t position, std::uint64_t bytes) {
    return position - std::min<std::uint64_t>(position - marks.open_start, bytes);
  };
  const std::uint64_t earliest = has_trigger
                                     ? back_from(anchor, shape_.before_trigger)
                                     : std::min(anchor, back_from(progress.committed, shape_.size));
  // The segment may have closed since the landmarks were read.
  const std::size_t size = segment_of(marks.closed_segments, 0).reader.ring_bytes();
  add({marks.closed_segments, marks.open_start, earliest, anchor,
       std::min(progress.committed, earliest + size), false});
}

// It may be a window that is known already, and has grown or closed.
void WindowUpload::add(const Part& part) {
  if (part.number >= next_number_) {
    unread_.push_back(part);
    next_number_ = part.number + 1;
  } else if (!unread_.empty() && unread_.back().number == part.number) {
    Part& known = unread_.back();
    if (std::tie(known.start, known.anchor) != std::tie(part.start, part.anchor))
      throw IoError("the device is faulty: a trigger has moved");
    known = part;
  }
}

void WindowUpload::share_out() {
  if (share_ || unread_.empty()) return;
  if (finished_ || failure_) {
    share_ = in_granules(settings_.upload_bytes / unread_.size());
  } else if (++looks_without_share_ > kMostLooksWithoutShare) {
    share_ = in_granules(settings_.upload_bytes / settings_.segments);
  }
}

bool WindowUpload::has_work(bool aborted) const {
  if (unread_.empty() || !share_ || cut_off_) return false;
  if (unread_.front().closed) return true;
  const bool is_readable = extent_ && extent_->anchor_end != 0;
  // An abort stops the run, and the trigger's record is whole once the window is closed.
  if (aborted) return failure_ && !is_readable;
  return !is_readable || extent_->high < wanted_high();
}

std::uint64_t WindowUpload::wanted_high() const {
  return std::min(unread_.front().committed,
                  std::max(extent_->wanted_low + *share_, extent_->anchor_end));
}

std::uint64_t WindowUpload::wanted_of_oldest() const {
  return extent_ ? wanted_high() - extent_->wanted_low : 0;
}

std::uint64_t WindowUpload::wanted_bytes() const {
  std::uint64_t bytes = wanted_of_read_ + wanted_of_oldest();
  for (std::size_t i = extent_ ? 1 : 0; share_ && i < unread_.size(); ++i)
    bytes += std::min(*share_, unread_[i].committed - unread_[i].earliest);
  return bytes;
}

// The trigger keeps its position in the share, and each side takes what the other cannot use.
void WindowUpload::begin_window() {
  const Part& part = unread_.front();
  const std::uint64_t all_before = part.anchor - part.earliest;
  std::uint64_t before = all_before;
  if (settings_.upload_bytes != 0) {
    const bool may_grow = !part.closed && !failure_;
    const std::uint64_t all_after = may_grow ? shape_.size : part.committed - part.anchor;
    const std::uint64_t total = std::min(*share_, all_before + all_after);
    const auto by_position =
        static_cast<std::uint64_t>(static_cast<double>(total) * settings_.position);
    before = in_granules(
        std::clamp(by_position, total - std::min(total, all_after), std::min(total, all_before)));
  }
  segment_ = segment_of(part.number, part.start);
  extent_ = Extent{part.anchor, part.anchor, part.anchor - before};
}

void WindowUpload::step(bool aborted) {
  const Part& part = unread_.front();
  if (extent_->anchor_end == 0) {
    if (!aborted) {
      // No record can be saved until the oldest is here, so later steps favour that side.
      const std::uint64_t after = kUploadStepBytes / (extent_->high == part.anchor ? 2 : 4);
      fetch_up_to(std::min(wanted_high(), extent_->high + after));
      fetch_before(kUploadStepBytes - after);
      if (extent_->low > extent_->wanted_low) return;
    }
    fetch_up_to(part.anchor + hw::kGranuleBytes);
    fetch_up_to(std::min(part.committed, segment_.reader.end_of_record_at(part.anchor)));
    start_reading();
  } else if (!aborted) {
    fetch_up_to(std::min(wanted_high(), extent_->high + kUploadStepBytes));
  }
  if (part.closed) fetch_up_to(std::min(part.committed, extent_->anchor_end));
  segment_.visible = extent_->high;
  if (part.closed && (aborted || extent_->high >= wanted_high())) segment_.end = part.committed;
}

void WindowUpload::fetch_before(std::uint64_t bytes) {
  const std::uint64_t low = extent_->low - std::min(extent_->low - extent_->wanted_low, bytes);
  segment_.upload(engine_, low, extent_->low);
  uploaded_bytes += std::exchange(extent_->low, low) - low;
}

void WindowUpload::fetch_up_to(std::uint64_t high) {
  if (high <= extent_->high) return;
  segment_.upload(engine_, extent_->high, high);
  uploaded_bytes += high - std::exchange(extent_->high, high);
}

void WindowUpload::start_reading() {
  const Part& part = unread_.front();
  extent_->anchor_end = segment_.reader.end_of_record_at(part.anchor);
  segment_.reader.seek_oldest(part.anchor, extent_->low);
  segment_.visible = extent_->high;
  if (extent_->low > part.earliest) left_out_before += segment_.reader.position() - part.earliest;
}

void WindowUpload::next_window() {
  wanted_of_read_ += wanted_of_oldest();
  extent_.reset();
  unread_.pop_front();
}

}  // namespace ibscope::device
