#include "analysis/frame_list.hpp"

#include <algorithm>
#include <utility>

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

template <typename Visitor>
void FrameList::for_each_added(Visitor visit) const {
  std::uint64_t frame = 0;
  unsigned shift = 0;
  for (const char byte : steps_) {
    frame += static_cast<std::uint64_t>(byte & 0x7F) << shift;
    shift = (byte & 0x80) != 0 ? shift + 7 : 0;
    if (shift == 0 && !visit(frame)) return;
  }
}

std::vector<std::uint64_t> FrameList::numbers() const {
  std::vector<std::uint64_t> frames;
  frames.reserve(size_);
  for_each_added([&frames](std::uint64_t frame) {
    frames.push_back(frame);
    return true;
  });
  if (!rises_) {
    std::ranges::sort(frames);
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
  }
  return frames;
}

void FrameList::append_to(TextBuffer& text, std::size_t most_runs) const {
  std::size_t runs = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  const auto end_run = [&] {
    if (std::exchange(first, last) != last) text.add('-', last);
  };
  const auto add_frame = [&](std::uint64_t frame) {
    if (runs == 0 || frame != last + 1) {
      end_run();
      if (runs != 0) text.add(',');
      if (runs++ == most_runs) {
        text.add("...");
        return false;
      }
      text.add(frame);
      first = frame;
    }
    last = frame;
    return true;
  };
  if (rises_) {
    for_each_added(add_frame);
  } else {
    for (const std::uint64_t frame : numbers()) {
      if (!add_frame(frame)) break;
    }
  }
  end_run();
}

std::string FrameList::text(std::size_t most_runs) const {
  TextBuffer text;
  append_to(text, most_runs);
  return text.str();
}

}  // namespace ibscope::analysis
