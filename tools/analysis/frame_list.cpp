#include "analysis/frame_list.hpp"

#include <algorithm>

namespace ibscope::analysis {

void FrameList::add(std::uint64_t frame) {
  if (frame == last_) return;
  rises_ &= frame > last_;
  std::uint64_t step = frame - last_;
  for (; step >= 0x80; step >>= 7) steps_ += static_cast<char>(step | 0x80);
  steps_ += static_cast<char>(step);
  last_ = frame;
  ++size_;
}

void FrameList::add(FrameList other) {
  if (other.size_ > size_) std::swap(*this, other);
  for (const std::uint64_t frame : other.numbers()) add(frame);
}

std::vector<std::uint64_t> FrameList::numbers() const {
  std::vector<std::uint64_t> frames;
  frames.reserve(size_);
  std::uint64_t frame = 0;
  unsigned shift = 0;
  for (const char byte : steps_) {
    frame += static_cast<std::uint64_t>(byte & 0x7F) << shift;
    shift = (byte & 0x80) != 0 ? shift + 7 : 0;
    if (shift == 0) frames.push_back(frame);
  }
  if (!rises_) {
    std::ranges::sort(frames);
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
  }
  return frames;
}

std::string FrameList::text(std::size_t most_runs) const {
  const std::vector<std::uint64_t> frames = numbers();
  std::string text;
  for (std::size_t first = 0, last = 0; first < frames.size(); first = ++last) {
    if (first != 0) text += ',';
    if (most_runs-- == 0) return text + "...";
    while (last + 1 < frames.size() && frames[last + 1] == frames[last] + 1) ++last;
    text += std::to_string(frames[first]);
    if (last != first) text += '-' + std::to_string(frames[last]);
  }
  return text;
}

}  // namespace ibscope::analysis
