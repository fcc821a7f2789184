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

class PacketStimulus final : public Stimulus {
 public:
  PacketStimulus(const LinkOptions& options, std::uint64_t seed, PacketSourceFactory open)
      : open_(std::move(open)),
        cables_{Cable(options, 0, seed), Cable(options, 1, seed)},
        encoders_{Encoder(options.speed.lanes), Encoder(options.speed.lanes)},
        planner_(options, seed, {stamps(cables_[0], options), stamps(cables_[1], options)}) {}

  [[nodiscard]] LinkClock clock(std::size_t dir) const override { return cables_[dir].clock(); }

  LaneWord next_word(std::size_t dir) override {
    Encoder& encoder = encoders_[dir];
    std::uint64_t& symbol = symbols_sent_[dir];
    planner_.plan(dir, symbol + kWordSymbols);
    std::array<std::uint64_t, line::kLanes> bits{};
    for (std::uint32_t i = 0; i < kWordSymbols; ++i, ++symbol) {
      if (encoder.idle()) {
        if (const auto planned = planner_.take(dir, symbol)) encoder.send(planned->packet);
      }
      const auto codes = encoder.next_codes();
      for (std::size_t lane = 0; lane < line::kLanes; ++lane) {
        bits[lane] |= std::uint64_t{codes[lane]} << protocol::kCodeBits * i;
      }
    }
    cables_[dir].set_lanes(encoder.lanes());
    return cables_[dir].carry(bits);
  }

  void start(Femtoseconds now) override { planner_.start(now, open_()); }
  void halt() override { planner_.halt(); }
  [[nodiscard]] std::int64_t epoch_ns() const override { return planner_.epoch_ns(); }
  [[nodiscard]] bool finished(Femtoseconds now) const override { return planner_.finished(now); }
  std::uint64_t skip_idle(Femtoseconds now, std::uint64_t most_ns) override {
    return planner_.skip_idle(now, most_ns);
  }

 private:
  static LinkClock stamps(const Cable& cable, const LinkOptions& options) {
    const LinkClock& clock = cable.clock();
    return {clock.first_edge + cable.skew() * clock.symbol + kLatencyWords * clock.word() +
                kLatencyCycles * core_period_fs(options.speed),
            clock.symbol};
  }

  PacketSourceFactory open_;
  std::array<Cable, hw::kDirections> cables_;
  std::array<Encoder, hw::kDirections> encoders_;
  Planner planner_;
  std::array<std::uint64_t, hw::kDirections> symbols_sent_{};
};

}  // namespace

std::unique_ptr<Stimulus> transmit_packets(const LinkOptions& options, std::uint64_t seed,
                                           PacketSourceFactory open) {
  return std::make_unique<PacketStimulus>(options, seed, std::move(open));
}

}  // namespace ibscope::sim
