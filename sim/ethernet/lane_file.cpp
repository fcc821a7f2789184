// Gives a lane file's rows of ten bits to transceivers that are 32 or 128 bits wide.
#include <cmath>
#include <utility>

#include "ethernet/bit_queue.hpp"
#include "ethernet/link.hpp"
#include "ibscope/protocol/constants.hpp"

namespace ibscope::ethernet {
namespace {

class Packer {
 public:
  Packer(Speed speed, sim::LaneSource rows) : lanes_(speed.lanes()), rows_(std::move(rows)) {}

  // A lane has a signal in a word if it has one in all of its bits.
  bool operator()(std::array<sim::LaneWord, hw::kDirections>& words) {
    while (columns_.front().bits.size() < kWordBits / lanes_) {
      if (!read_row()) return false;
    }
    for (std::size_t dir = 0; dir < words.size(); ++dir) {
      unsigned signal = (1U << lanes_) - 1;
      for (std::size_t part = 0; part < kLanes; ++part) {
        Column& column = columns_[kLanes * dir + part % lanes_];
        words[dir].bits[part] = column.bits.pop32();
        if (column.silent.pop32() != 0) signal &= ~(1U << part % lanes_);
      }
      words[dir].signal = static_cast<std::uint16_t>(signal);
    }
    return true;
  }

 private:
  struct Column {
    BitQueue bits;
    BitQueue silent;
  };

  bool read_row() {
    const std::optional<sim::LaneRow> row = rows_();
    for (std::size_t i = 0; row && i < row->size(); ++i) {
      if (i % kLanes >= lanes_) continue;
      columns_[i].bits.push((*row)[i].value_or(0), protocol::kCodeBits);
      columns_[i].silent.push((*row)[i] ? 0 : (1U << protocol::kCodeBits) - 1, protocol::kCodeBits);
    }
    return row.has_value();
  }

  std::uint32_t lanes_;
  sim::LaneSource rows_;
  std::array<Column, std::tuple_size_v<sim::LaneRow>> columns_;
};

}  // namespace

std::unique_ptr<sim::Stimulus> transmit_lanes(Speed speed, sim::LaneSourceFactory open) {
  return sim::transmit_words({1, std::llround(speed.quarter_fs())},
                             [speed, open = std::move(open)] { return Packer(speed, open()); });
}

}  // namespace ibscope::ethernet
