#include "ibscope/protocol/constants.hpp"
#include "link/cable.hpp"
#include "link/encoder.hpp"
#include "link/planner.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {
namespace {

// From the clock edge of a word to the time that the receiver stamps on it. The timing tests fail
// if the RTL's pipeline changes and these do not.
constexpr Femtoseconds kLatencyWords = 16;
constexpr Femtoseconds kLatencyCycles = 5;

// Stamps are whole nanoseconds, and direction 0 wins a tie.
constexpr std::array<Femtoseconds, hw::kDirections> kOrderMargin{kNanosecond * 3 / 2,
                                                                 kNanosecond / 2};

// Puts training sequences before the packets, and skip sets between them.
class SymbolPlanner final : public Planner {
 public:
  SymbolPlanner(const LinkOptions& options, std::uint64_t seed, const Receiver& receiver)
      : Planner(options, receiver),
        skip_interval_(Random(seed).between(line::kSkipIntervalMin, line::kSkipIntervalMax)),
        speeds_{options.speed, options.speed} {
    for (Side& side : sides_) add_lead_in(side);
  }

 private:
  void append(Side& side, std::uint64_t start, Packet packet) override {
    side.free = start + speeds_[side.dir].symbols_for(packet.kind, packet.bytes.size());
    if (packet.kind == Kind::kLinkState) speeds_[side.dir].lanes = packet.lanes;
    side.queue.push_back({start, side.free, std::move(packet)});
  }

  void add_lead_in(Side& side) override {
    // A receiver deskews only on an ordered set that comes well after the one before.
    side.free = std::max(side.free, side.committed) + line::kTrainingSymbols;
    if (options_.training) {
      for (const Kind kind : {Kind::kTs1, Kind::kTs2}) {
        for (int i = 0; i < kTrainingRepeats; ++i) append(side, side.free, {.kind = kind});
      }
    } else {
      append(side, side.free, {.kind = Kind::kSkip});
    }
    next_skip_[side.dir] = side.free + skip_interval_;
  }

  void add_fillers(Side& side, std::uint64_t before) override {
    std::uint64_t& next_skip = next_skip_[side.dir];
    while (std::max(next_skip, side.free) < before) {
      const std::uint64_t start = std::max({next_skip, side.free, side.committed});
      append(side, start, {.kind = Kind::kSkip});
      next_skip = start + skip_interval_;
    }
  }

  void skip(std::uint64_t step_ns) override {
    for (std::uint64_t& next_skip : next_skip_)
      next_skip -= std::min(next_skip, step_ns / options_.speed.symbol_ns());
  }

  std::uint64_t skip_interval_;
  std::array<LinkSpeed, hw::kDirections> speeds_;  // After all that is planned
  std::array<std::uint64_t, hw::kDirections> next_skip_{};
};

class PacketStimulus final : public PlannedStimulus {
 public:
  PacketStimulus(const LinkOptions& options, std::uint64_t seed, PacketSourceFactory open)
      : PlannedLink(std::move(open)),
        cables_{Cable(options, 0, seed), Cable(options, 1, seed)},
        encoders_{Encoder(options.speed.lanes), Encoder(options.speed.lanes)} {
    const Femtoseconds word = cables_[0].clock().word();
    const Femtoseconds cycle = core_period_fs(options.speed);
    planner_ = std::make_unique<SymbolPlanner>(
        options, seed,
        Planner::Receiver{{stamps(cables_[0], options), stamps(cables_[1], options)},
                          kOrderMargin,
                          kSettleWords * word,
                          cycle,
                          // The crossing adds up to a cycle, and the slot up to a word. A change of
                          // width moves it too.
                          cycle + 2 * word});
  }

  [[nodiscard]] LinkClock clock(std::size_t dir) const override { return cables_[dir].clock(); }

  LaneWord next_word(std::size_t dir) override {
    Encoder& encoder = encoders_[dir];
    std::uint64_t& symbol = symbols_sent_[dir];
    planner_->plan(dir, symbol + kWordSymbols);
    std::array<std::uint64_t, line::kLanes> bits{};
    for (std::uint32_t i = 0; i < kWordSymbols; ++i, ++symbol) {
      if (encoder.idle()) {
        if (const auto planned = planner_->take(dir, symbol)) encoder.send(planned->packet);
      }
      const auto codes = encoder.next_codes();
      for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
        bits[lane] |= std::uint64_t{codes[lane]} << protocol::kCodeBits * i;
      }
    }
    cables_[dir].set_lanes(encoder.lanes());
    return cables_[dir].carry(bits);
  }

 private:
  static StampClock stamps(const Cable& cable, const LinkOptions& options) {
    const LinkClock& clock = cable.clock();
    return {clock.first_edge + cable.skew() * clock.symbol + kLatencyWords * clock.word() +
                kLatencyCycles * core_period_fs(options.speed),
            clock.symbol};
  }

  std::array<Cable, hw::kDirections> cables_;
  std::array<Encoder, hw::kDirections> encoders_;
  std::array<std::uint64_t, hw::kDirections> symbols_sent_{};
};

}  // namespace

std::unique_ptr<Stimulus> transmit_packets(const LinkOptions& options, std::uint64_t seed,
                                           PacketSourceFactory open) {
  return std::make_unique<PacketStimulus>(options, seed, std::move(open));
}

}  // namespace ibscope::sim
