#include "link/encoder.hpp"

#include <bit>
#include <utility>

#include "ibscope/protocol/constants.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint32_t kIdleStates = std::bit_ceil(line::kIdlePolynomial);

// The idle generator's state after eight more bits. Its low byte is the symbol.
constexpr auto kNextIdle = [] {
  std::array<std::uint16_t, kIdleStates> next{};
  for (std::uint32_t first = 0; first < kIdleStates; ++first) {
    std::uint32_t state = first;
    for (int bit = 0; bit < 8; ++bit)
      state = state << 1 | (std::popcount(state & line::kIdlePolynomial) & 1);
    next[first] = static_cast<std::uint16_t>(state % kIdleStates);
  }
  return next;
}();

constexpr std::uint16_t control(std::uint32_t symbol) {
  return static_cast<std::uint16_t>(line::kControl | symbol);
}

}  // namespace

void Encoder::add_to_all_lanes(std::uint32_t symbol, std::uint32_t times) {
  symbols_.insert(symbols_.end(), times * lanes_, static_cast<std::uint16_t>(symbol));
}

void Encoder::send(const Packet& packet) {
  symbols_.clear();
  next_ = 0;
  if (packet.kind == Kind::kLinkState) {
    pause_ = kSymbolsToChangeWidth;
    next_lanes_ = packet.lanes;
  } else if (packet.kind == Kind::kSkip) {
    add_to_all_lanes(control(line::kCom), 1);
    add_to_all_lanes(control(line::kSkp), line::kSkipsPerSet);
  } else if (packet.kind == Kind::kTs1 || packet.kind == Kind::kTs2) {
    constexpr std::array<std::uint16_t, line::kLanes> kNumbers{line::kFirstLaneNumber, 1, 2,
                                                               line::kLastLaneNumber};
    add_to_all_lanes(control(line::kCom), 1);
    symbols_.insert(symbols_.end(), kNumbers.begin(), kNumbers.begin() + lanes_);
    add_to_all_lanes(packet.kind == Kind::kTs1 ? line::kTs1Id : line::kTs2Id,
                     line::kTrainingSymbols - 2);
  } else {
    symbols_.push_back(control(packet.kind == Kind::kLinkPacket ? line::kSlp : line::kSdp));
    symbols_.insert(symbols_.end(), packet.bytes.begin(), packet.bytes.end());
    symbols_.push_back(control(packet.marked_bad ? line::kEbp : line::kEgp));
    send(std::exchange(symbols_, {}));
    flaw_ = packet.flaw;
    flaw_at_ = flaw_ == Flaw::kNone ? SIZE_MAX : 1 + packet.flaw_bit / protocol::kCodeBits;
    flaw_bit_ = packet.flaw_bit % protocol::kCodeBits;
  }
}

void Encoder::send(std::vector<std::uint16_t> symbols) {
  symbols_ = std::move(symbols);
  next_ = 0;
  symbols_.resize(round_up<std::size_t>(symbols_.size(), lanes_), control(line::kPad));
}

// Gives an entry as of line::kEncoding.
std::uint16_t Encoder::spoil(std::uint32_t lane, std::uint16_t symbol) {
  // No code has four equal bits at its end. This one makes no comma with any neighbour.
  constexpr std::uint16_t kNoCode = 0b0000'010101;
  const std::uint16_t right = line::kEncoding[positive_[lane]][symbol];
  const std::uint16_t other = line::kEncoding[!positive_[lane]][symbol];
  // Some symbols have one code for both disparities. The end delimiter is not among them.
  const bool must_wait = flaw_ == Flaw::kDisparity && (right ^ other) == 1U << protocol::kCodeBits;
  flaw_at_ = must_wait ? flaw_at_ + 1 : SIZE_MAX;
  if (flaw_ == Flaw::kFlippedBit) return static_cast<std::uint16_t>(right ^ 1U << flaw_bit_);
  if (flaw_ == Flaw::kBadCode) return kNoCode;
  return must_wait ? right : other;
}

std::array<std::uint16_t, line::kLanes> Encoder::next_codes() {
  const bool idling = next_ == symbols_.size();
  if (idling) idle_state_ = kNextIdle[idle_state_];
  if (pause_ != 0 && --pause_ == kSymbolsToChangeWidth / 2) lanes_ = next_lanes_;
  std::array<std::uint16_t, line::kLanes> codes{};
  for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
    const std::uint16_t entry =
        next_ == flaw_at_
            ? spoil(lane, symbols_[next_++])
            : line::kEncoding[positive_[lane]][idling ? idle_state_ & 0xFF : symbols_[next_++]];
    codes[lane] = entry & ((1U << protocol::kCodeBits) - 1);
    positive_[lane] = entry >> protocol::kCodeBits != 0;
  }
  return codes;
}

}  // namespace ibscope::sim
