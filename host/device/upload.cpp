#include "upload.hpp"

#include <algorithm>
#include <utility>

#include "ibscope/error.hpp"

namespace ibscope::device {
namespace {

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

// Each segment's end record says where the one before it starts.
WindowUpload::WindowUpload(Engine& engine, Bytes ring, const Settings& settings,
                           const Progress& progress, std::int64_t epoch_ns)
    : engine_(engine) {
  if (progress.last_segment >= settings.segments)
    throw IoError("the device is faulty: it recorded too many segments");
  const Window shape(settings);
  const std::size_t size = ring.size() / settings.segments;
  std::uint64_t end = progress.committed;
  std::uint64_t start = progress.last_segment_start;
  for (std::uint32_t number = progress.last_segment + 1; number-- > 0;) {
    Segment segment{RingReader(ring.subspan(number * size, size), epoch_ns, start), number * size};
    segment.end = end;
    segment.upload(engine, segment.reader.end_record_before(end), end);
    const auto window = segment.reader.find_window(end, shape.size, shape.before_trigger);
    segment.visible = window.anchor;
    // A window without a trigger is kept only if there is no other.
    if (window.closing.trigger_position != UINT64_MAX || number == 0)
      unread_.push_back({std::move(segment), window, window.anchor});
    end = std::exchange(start, window.closing.previous_start);
  }

  const std::uint64_t share =
      settings.upload_bytes == 0 ? UINT64_MAX : settings.upload_bytes / unread_.size();
  for (Part& part : unread_) {
    const std::uint64_t anchor = part.window.anchor;
    const std::uint64_t all_before = anchor - part.window.earliest;
    const std::uint64_t all_after = part.segment.end - anchor;
    // The trigger keeps its position, and each side takes what the other cannot use.
    const std::uint64_t total = std::min(share, all_before + all_after);
    const auto before_by_position =
        static_cast<std::uint64_t>(static_cast<double>(total) * settings.position);
    const std::uint64_t before = std::clamp(before_by_position, total - std::min(total, all_after),
                                            std::min(total, all_before));
    part.wanted_low = anchor - in_granules(before);
    part.wanted_high = anchor + in_granules(total - in_granules(before));
    wanted_bytes += part.wanted_high - part.wanted_low;
  }
}

void WindowUpload::fetch(const Part& part, std::uint64_t from, std::uint64_t to) {
  part.segment.upload(engine_, from, to);
  uploaded_bytes += to - from;
}

std::optional<Segment> WindowUpload::step(bool aborted) {
  Part& part = unread_.back();
  Segment& segment = part.segment;
  const auto extend_to = [&](std::uint64_t high) {
    if (high > segment.visible) fetch(part, std::exchange(segment.visible, high), high);
  };
  if (!aborted) {
    extend_to(std::min(part.wanted_high, segment.visible + kUploadStepBytes / 2));
    const std::uint64_t low = part.low - std::min(part.low - part.wanted_low, kUploadStepBytes / 2);
    fetch(part, low, std::exchange(part.low, low));
    if (part.low > part.wanted_low || segment.visible < part.wanted_high) return std::nullopt;
  }
  extend_to(part.window.anchor + hw::kGranuleBytes);
  extend_to(std::min(segment.end, segment.reader.end_of_record_at(part.window.anchor)));

  segment.reader.seek_oldest(part.window.anchor, part.low);
  if (part.low > part.window.earliest)
    left_out_before += segment.reader.position() - part.window.earliest;
  Segment whole = std::move(segment);
  unread_.pop_back();
  return whole;
}

}  // namespace ibscope::device
