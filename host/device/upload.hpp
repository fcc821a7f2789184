#pragma once

#include <optional>
#include <vector>

#include "engine.hpp"
#include "ibscope/device/ring_reader.hpp"

namespace ibscope::device {

// So much is fetched at a time, so that progress shows and an abort is prompt.
inline constexpr std::uint64_t kUploadStepBytes = 1 << 20;

// A reader, and how far the host has the records that it reads.
struct Segment {
  // Fetches the positions from `from` up to `to`.
  void upload(Engine& engine, std::uint64_t from, std::uint64_t to) const;

  RingReader reader;
  std::uint64_t ring_offset = 0;  // Of its part of the ring
  std::uint64_t visible = 0;
  std::uint64_t end = 0;  // After its end record; 0 while that is not known
};

// Fetches the windows of a finished run in event or manual mode. Each grows outward from its
// trigger, so that a part is the part that matters.
class WindowUpload {
 public:
  WindowUpload(Engine& engine, Bytes ring, const Settings& settings, const Progress& progress,
               std::int64_t epoch_ns);

  [[nodiscard]] bool has_more() const { return !unread_.empty(); }
  // Fetches a step of the oldest window, and gives it once no more of it is wanted. After an
  // abort, that is the trigger's record and what is there already.
  std::optional<Segment> step(bool aborted);

  std::uint64_t wanted_bytes = 0;
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t left_out_before = 0;  // Of the windows that were given, before their first record

 private:
  struct Part {
    Segment segment;  // The host has `low` up to segment.visible
    RingReader::Window window;
    std::uint64_t low;
    std::uint64_t wanted_low;
    std::uint64_t wanted_high;
  };

  void fetch(const Part& part, std::uint64_t from, std::uint64_t to);

  Engine& engine_;
  std::vector<Part> unread_;  // The newest first
};

}  // namespace ibscope::device
