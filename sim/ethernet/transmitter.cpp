// Sends frames as 64b/66b blocks on one lane or four, through a cable with skew and bit errors.
#include <cmath>
#include <numeric>
#include <utility>

#include "ethernet/bit_queue.hpp"
#include "ethernet/block_encoder.hpp"
#include "ethernet/frame_planner.hpp"
#include "ethernet/link.hpp"
#include "link/cable.hpp"
#include "link/planner.hpp"

namespace ibscope::ethernet {
namespace {

using sim::Femtoseconds;

// The planner's symbols are the bytes of the blocks, without the markers. A row is a block of each
// lane.
constexpr std::uint64_t kRowBytes = std::uint64_t{kLanes} * kBlockBytes;
// The link comes up with the bench. Its first markers are sent once a receiver surely has block
// lock, and bit errors and frames begin once it is surely up.
constexpr std::uint64_t kFirstMarkerRow = 512;
constexpr std::uint64_t kLeadInBytes = (kFirstMarkerRow + 128) * kRowBytes;

// From the clock edge that would bring a start character to the time that the receiver stamps on
// its frame, for one lane and for four. The timing tests fail if the RTL's pipeline changes and
// these do not.
constexpr std::array<double, 2> kLatencyCycles{12.5, 16.5};

static_assert(sim::kMostDelayBitsOfAny + 2 * kWordBits < BitQueue::kMostBits);

// One direction's sender and cable.
class Direction {
 public:
  Direction(Speed speed, const sim::LinkOptions& link, std::size_t dir, std::uint64_t seed)
      : speed_(speed),
        dir_(dir),
        random_(seed * hw::kDirections + dir),
        clock_(sim::draw_clock(speed.quarter_fs(), link.directions[dir].ppm, random_)),
        errors_(link.bit_error_rate, random_),
        inverted_(link.directions[dir].inverted) {
    const sim::DirectionOptions& options = link.directions[dir];
    std::iota(order_.begin(), order_.end(), 0);
    for (std::size_t i = speed.lanes() - 1; i > 0 && !options.has_given_order; --i)
      std::swap(order_[i], order_[random_.below(i + 1)]);
    if (options.reversed) std::ranges::reverse(order_);
    order_ = options.order.value_or(order_);

    const auto most_bits = static_cast<std::uint64_t>(kMaxSkewNs * sim::kNanosecond / bit_fs());
    for (std::size_t lane = 0; lane < speed.lanes(); ++lane) {
      const std::uint64_t drawn = random_.between(0, speed.lanes() == 1 ? kWordBits : most_bits);
      const std::uint64_t delay = options.delay_bits ? (*options.delay_bits)[lane] : drawn;
      lanes_[lane].push_zeros(delay);
      most_delay_bits_ = std::max(most_delay_bits_, delay);
    }
  }

  [[nodiscard]] const sim::LinkClock& clock() const { return clock_; }

  [[nodiscard]] Femtoseconds latency() const {
    const auto cycle_fs = static_cast<double>(speed_.cycle_fs());
    return std::llround(static_cast<double>(most_delay_bits_) * bit_fs() +
                        kLatencyCycles[speed_.lanes() == kLanes] * cycle_fs);
  }

  // 512 bytes take the time of 33 words.
  [[nodiscard]] sim::StampClock stamps() const {
    sim::StampClock stamps{clock_.first_edge + latency(), kBlockBits / 2 * clock_.word(), 9};
    if (speed_.lanes() == 1) return stamps;
    stamps.pause = kRowBytes;
    stamps.pause_interval = (kMarkerInterval - 1) * kRowBytes;
    // The receiver stamps a frame by the block after its start.
    stamps.pause_phase = stamps.pause_interval - kFirstMarkerRow * kRowBytes + kBlockBytes;
    return stamps;
  }

  sim::LaneWord next_word(sim::Planner& planner) {
    owed_bits_ += kWordBits / speed_.lanes();
    for (; owed_bits_ > 0; owed_bits_ -= kBlockBits) send_row(planner);
    sim::LaneWord word{.signal = static_cast<std::uint16_t>((1U << speed_.lanes()) - 1)};
    for (std::size_t part = 0; part < word.bits.size(); ++part) {
      const std::size_t lane = part % speed_.lanes();
      std::uint64_t bits = lanes_[lane].pop32() ^ ((inverted_ >> lane & 1) != 0 ? UINT32_MAX : 0);
      if (sent_bytes_ >= kLeadInBytes) bits = errors_.pass(bits, kQuarterBits);
      word.bits[part] = bits;
    }
    return word;
  }

 private:
  [[nodiscard]] double bit_fs() const {
    return speed_.quarter_fs() * speed_.lanes() / kQuarterBits;
  }

  Block next_block(sim::Planner& planner) {
    planner.plan(dir_, sent_bytes_ + kBlockBytes);
    for (const bool late : {false, true}) {
      if (!encoder_.idle()) break;
      if (const auto planned = planner.take(dir_, sent_bytes_ + (late ? kBlockBytes / 2 : 0)))
        encoder_.send(planned->packet, late);
    }
    sent_bytes_ += kBlockBytes;
    return encoder_.next();
  }

  void send_row(sim::Planner& planner) {
    const bool has_markers =
        speed_.lanes() == kLanes && rows_++ % kMarkerInterval == kFirstMarkerRow;
    std::array<Block, kLanes> row;
    for (std::size_t lane = 0; lane < speed_.lanes(); ++lane) {
      row[lane] = has_markers ? markers_[lane].next(lane) : next_block(planner);
      markers_[lane].count(row[lane]);
    }
    for (std::size_t lane = 0; lane < speed_.lanes(); ++lane) {
      lanes_[lane].push(row[order_[lane]].sync, kBlockBits - 8 * kBlockBytes);
      lanes_[lane].push(row[order_[lane]].bytes, 8 * kBlockBytes);
    }
  }

  Speed speed_;
  std::size_t dir_;
  Random random_;
  sim::LinkClock clock_;
  sim::BitErrors errors_;
  std::uint8_t inverted_;
  std::array<std::uint8_t, kLanes> order_{};
  std::uint64_t most_delay_bits_ = 0;
  BlockEncoder encoder_;
  std::array<MarkerSource, kLanes> markers_;
  std::array<BitQueue, kLanes> lanes_;  // As the receiver numbers them
  std::int64_t owed_bits_ = 0;          // What each lane has yet to send for the words so far
  std::uint64_t rows_ = 0;
  std::uint64_t sent_bytes_ = 0;
};

class FrameStimulus final : public sim::PlannedStimulus {
 public:
  FrameStimulus(Speed speed, const sim::LinkOptions& options, std::uint64_t seed,
                sim::PacketSourceFactory open, ReplayLog& log)
      : PlannedLink([open = std::move(open), &log] {
          log = {};
          return open();
        }),
        directions_{Direction(speed, options, 0, seed), Direction(speed, options, 1, seed)} {
    // A stamp is off by up to half a word either way, and is rounded to nanoseconds.
    const Femtoseconds word = clock(0).word();
    const Femtoseconds margin = word + sim::kNanosecond * 3 / 2;
    const Femtoseconds latency = std::max(directions_[0].latency(), directions_[1].latency());
    // A frame starts in byte 0 of a block, or with one lane also in byte 4.
    const FramePlanner::Link link{.gbps = speed.gbps(),
                                  .start_unit = speed.lanes() == 1 ? kBlockBytes / 2 : kBlockBytes,
                                  .up_from = kLeadInBytes};
    planner_ = std::make_unique<FramePlanner>(
        link, options,
        sim::Planner::Receiver{
            {directions_[0].stamps(), directions_[1].stamps()},
            {margin, margin},
            latency + sim::kSettleWords * word,
            speed.cycle_fs(),
            // eth_word_timer adds up to three cycles and a word, and a start may be moved back.
            3 * speed.cycle_fs() + 3 * word},
        log);
  }

  [[nodiscard]] sim::LinkClock clock(std::size_t dir) const override {
    return directions_[dir].clock();
  }
  sim::LaneWord next_word(std::size_t dir) override {
    return directions_[dir].next_word(*planner_);
  }

 private:
  std::array<Direction, hw::kDirections> directions_;
};

}  // namespace

std::unique_ptr<sim::Stimulus> transmit_frames(Speed speed, const sim::LinkOptions& options,
                                               std::uint64_t seed, sim::PacketSourceFactory open,
                                               ReplayLog& log) {
  return std::make_unique<FrameStimulus>(speed, options, seed, std::move(open), log);
}

}  // namespace ibscope::ethernet
