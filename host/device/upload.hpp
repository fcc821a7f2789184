#pragma once

#include <deque>
#include <exception>
#include <optional>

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
  std::uint64_t end = 0;  // After its end record, once no more than `visible` is wanted; else 0
};

// Follows a run in event or manual mode, and fetches its windows, the oldest first.
//
// Nothing in a window is overwritten once its trigger is committed, so it is fetched from then on,
// while it still grows. That starts at the trigger and goes outward, so that a part is the part
// that matters. Records can be read as soon as the oldest has arrived.
class WindowUpload {
 public:
  // It keeps `segment` on the window whose turn it is.
  WindowUpload(Engine& engine, Bytes ring, const Settings& settings, std::int64_t epoch_ns,
               Segment& segment);

  // Fetches a step, or waits a moment for one. For a reader that has read all that is visible.
  // After an abort, it fetches only triggers. A failure is thrown once all before it has been read.
  void advance(bool aborted, bool may_block);
  // The reader has passed the window's end record.
  void next_window();

  // Whether advance() can get on without news from the engine.
  [[nodiscard]] bool has_work(bool aborted) const;
  // Whether it counts its looks at the engine, before it shares out an upload limit.
  [[nodiscard]] bool counts_looks() const { return !share_ && !unread_.empty(); }
  [[nodiscard]] bool run_has_finished() const { return finished_; }
  [[nodiscard]] bool has_more() const { return !finished_ || !unread_.empty(); }
  [[nodiscard]] std::uint64_t wanted_bytes() const;

  std::uint64_t uploaded_bytes = 0;
  std::uint64_t left_out_before = 0;  // Of the windows that were begun, before their first record

 private:
  // One segment's window, in positions.
  struct Part {
    std::uint32_t number;
    std::uint64_t start;     // Of the segment
    std::uint64_t earliest;  // No record before it belongs to the window
    std::uint64_t anchor;    // The trigger's record, or else one near the end
    std::uint64_t committed;
    bool closed;  // The end record comes just before `committed`
  };

  // How far the upload of the oldest window has come. The host has `low` up to `high`.
  struct Extent {
    std::uint64_t low;
    std::uint64_t high;
    std::uint64_t wanted_low;
    std::uint64_t anchor_end = 0;  // 0 until records can be read
  };

  [[nodiscard]] Segment segment_of(std::uint32_t number, std::uint64_t start) const;
  void look(bool is_idle, bool may_block);
  void add_closed(const ibscope_ioc_landmarks& marks);
  void add_open(const Progress& progress);
  void add(const Part& part);
  void share_out();

  [[nodiscard]] std::uint64_t wanted_high() const;
  [[nodiscard]] std::uint64_t wanted_of_oldest() const;
  void begin_window();
  void step(bool aborted);
  void fetch_before(std::uint64_t bytes);
  void fetch_up_to(std::uint64_t high);
  void start_reading();

  Engine& engine_;
  Bytes ring_;
  const Settings& settings_;
  Window shape_;
  std::int64_t epoch_ns_;
  Segment& segment_;

  std::uint64_t seen_ = 0;
  std::uint32_t closed_segments_ = 0;
  std::uint32_t next_number_ = 0;  // Segments before it are in `unread_`, or have been read
  bool finished_ = false;
  std::exception_ptr failure_;
  bool cut_off_ = false;  // Nothing more can be fetched

  std::deque<Part> unread_;
  std::optional<std::uint64_t> share_;  // The most that is fetched of one window
  int looks_without_share_ = 0;
  std::optional<Extent> extent_;
  std::uint64_t wanted_of_read_ = 0;
};

}  // namespace ibscope::device
