#include "link/cable.hpp"

#include <algorithm>
#include <cmath>

#include "ibscope/protocol/constants.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint32_t kWordBits = kWordSymbols * protocol::kCodeBits;
constexpr std::uint64_t kWordMask = (std::uint64_t{1} << kWordBits) - 1;
constexpr double kClockTolerancePpm = 100;

}  // namespace

LinkClock draw_clock(double symbol_fs, std::optional<double> ppm, Random& random) {
  const double drawn_ppm = (2 * random.fraction() - 1) * kClockTolerancePpm;
  LinkClock clock{.symbol = std::llround(symbol_fs / (1 + ppm.value_or(drawn_ppm) * 1e-6))};
  clock.first_edge = 1 + static_cast<Femtoseconds>(random.below(clock.word()));
  return clock;
}

BitErrors::BitErrors(double rate, Random& random) : rate_(rate), random_(random) {
  if (rate_ > 0) draw_next_error();
}

void BitErrors::draw_next_error() {
  const double good_bits = std::log1p(-random_.fraction()) / std::log1p(-rate_);
  bits_to_error_ = static_cast<std::uint64_t>(std::min(good_bits, 1e18));
}

Cable::Cable(const LinkOptions& link, std::size_t dir, std::uint64_t seed)
    : random_(seed * hw::kDirections + dir),
      options_(link.directions[dir]),
      lanes_(link.speed.lanes),
      clock_(draw_clock(link.speed.symbol_ns() * double{kNanosecond}, options_.ppm, random_)) {
  for (std::uint32_t& delay : delay_bits_) {
    delay = static_cast<std::uint32_t>(random_.between(0, line::kMaxSkew * protocol::kCodeBits));
  }
  delay_bits_ = options_.delay_bits.value_or(delay_bits_);
  for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
    skew_ = std::max(skew_, delay_bits_[options_.reversed ? line::kLanes - 1 - lane : lane] /
                                protocol::kCodeBits);
  }
  errors_.emplace(link.bit_error_rate, random_);
}

LaneWord Cable::carry(const std::array<std::uint64_t, line::kLanes>& sent) {
  LaneWord word;
  for (std::uint32_t from = 0; from < lanes_; ++from) {
    const std::uint32_t lane = options_.reversed ? line::kLanes - 1 - from : from;
    const std::uint64_t bits = errors_->pass(
        (options_.inverted >> lane & 1) != 0 ? ~sent[from] & kWordMask : sent[from], kWordBits);
    in_flight_[lane] |= hw::Uint128{bits} << delay_bits_[lane];
    word.bits[lane] = static_cast<std::uint64_t>(in_flight_[lane]) & kWordMask;
    in_flight_[lane] >>= kWordBits;
    word.signal |= static_cast<std::uint16_t>(((1U << kWordSymbols) - 1) << kWordSymbols * lane);
  }
  return word;
}

}  // namespace ibscope::sim
