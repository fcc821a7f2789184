#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ibscope/text_buffer.hpp"

namespace ibscope::analysis {

// A set of frame numbers, in about a byte each.
class FrameList {
 public:
  void add(std::uint64_t frame);
  void add(FrameList other);

  [[nodiscard]] std::uint64_t size() const { return rises_ ? size_ : numbers().size(); }
  // In rising order.
  [[nodiscard]] std::vector<std::uint64_t> numbers() const;
  // As in "3-5,9". After `most_runs` it ends in ",...".
  void append_to(TextBuffer& text, std::size_t most_runs = SIZE_MAX) const;
  [[nodiscard]] std::string text(std::size_t most_runs = SIZE_MAX) const;

 private:
  // In the order in which they were added, until `visit` gives false.
  template <typename Visitor>
  void for_each_added(Visitor visit) const;

  // From each frame to the next, in 64-bit arithmetic. Seven bits a byte, low bits first; the
  // top bit says that more follow.
  std::string steps_;
  bool rises_ = true;
  std::uint64_t last_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace ibscope::analysis
