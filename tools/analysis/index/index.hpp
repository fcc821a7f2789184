#pragma once

#include <map>
#include <memory>
#include <optional>

#include "analysis/index/scan.hpp"

namespace ibscope::analysis {

// Where an item is. None of the three falls along a list.
struct Spot {
  std::uint64_t key = 0;  // The same for an item in every list of its level
  std::uint64_t frame = 0;
  std::uint64_t time_ns = 0;  // Since the first frame

  void raise_to(const Spot& other) {
    *this = {std::max(key, other.key), std::max(frame, other.frame),
             std::max(time_ns, other.time_ns)};
  }
};

struct Choice {
  Level level = Level::kPacket;
  std::optional<trigger::Expression> filter;
  std::optional<trigger::Expression> wanted;  // For a search inside the filter
  protocol::Kinds hidden = 0;                 // Unless they have errors, or the filter names them
  std::optional<std::vector<std::uint64_t>> frames;  // Only these, in rising order
  Assignments assignments;
  std::map<std::uint64_t, std::string> markers;  // Those that have changed since the snapshot
};

// The packets or rows that were chosen, as a list. For any number of threads.
class Index {
 public:
  virtual ~Index() = default;

  [[nodiscard]] virtual const Scan& scan() const = 0;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  // The position of the first item whose member is at least the value; size() if there is none yet.
  [[nodiscard]] virtual std::uint64_t locate(std::uint64_t Spot::*member,
                                             std::uint64_t value) const = 0;
  // Of a position below size().
  [[nodiscard]] virtual Spot spot_at(std::uint64_t position) const = 0;
};

// It keeps a place to read from for every few hundred entries, and nothing of the packets.
class PacketIndex final : public Index {
 public:
  using Visit = std::function<bool(const protocol::Subject& subject, const trace::Entry& entry,
                                   const Spot& spot)>;

  PacketIndex(const Snapshot& snapshot, Choice choice);

  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] std::uint64_t size() const override;
  [[nodiscard]] std::uint64_t locate(std::uint64_t Spot::*member,
                                     std::uint64_t value) const override;
  [[nodiscard]] Spot spot_at(std::uint64_t position) const override;
  // Gives the items from a position on, until `visit` returns false.
  void read(std::uint64_t position, const Visit& visit) const;

 private:
  struct Cursor {
    Spot spot;
    std::uint64_t previous_frame_ns = 0;
  };
  struct Block {
    trace::Reader::Place place;
    Cursor start;
    std::uint64_t items_before = 0;
    std::uint32_t items = 0;
    Spot last_item;
  };

  Outcome build(trace::Reader& reader, const std::function<bool()>& goes_on);
  // Moves the cursor on. False if the entry is left out, whatever its fields are.
  bool pass(const trace::Entry& entry, Cursor& cursor) const;
  // Moves the cursor on, and gives the entry to `visit` if it is chosen.
  template <typename Visitor>
  void offer(const trace::Entry& entry, Cursor& cursor, Visitor visit) const;
  [[nodiscard]] std::optional<Block> block_with(std::uint64_t position) const;

  const Snapshot& snapshot_;
  Choice choice_;
  mutable std::mutex mutex_;
  std::vector<Block> blocks_;  // Only those with items
  Scan scan_;
};

// It keeps each row's text in a temporary file.
class RowIndex final : public Index, private Listener {
 public:
  static constexpr std::size_t kMostRuns = 1000;
  static constexpr std::size_t kMostRecords = 1000;

  RowIndex(const Snapshot& snapshot, Choice choice);

  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] std::uint64_t size() const override;
  [[nodiscard]] std::uint64_t locate(std::uint64_t Spot::*member,
                                     std::uint64_t value) const override;
  [[nodiscard]] Spot spot_at(std::uint64_t position) const override;
  // Of a row that has the frame among its own.
  [[nodiscard]] std::optional<std::uint64_t> position_holding(std::uint64_t frame) const;
  // Its text is printable.
  [[nodiscard]] Json item_at(std::uint64_t position) const;

 private:
  struct Head;

  void row(const Row& row) override;
  // Only while the mutex is held.
  [[nodiscard]] std::span<const Head> heads() const;
  [[nodiscard]] std::vector<std::string_view> texts_of(const Head& head) const;

  Choice choice_;
  std::uint64_t origin_ns_;
  mutable std::mutex mutex_;
  Spill heads_;
  Spill texts_;
  Spot highest_;
  std::uint64_t highest_last_frame_ = 0;
  Scan scan_;
};

}  // namespace ibscope::analysis
