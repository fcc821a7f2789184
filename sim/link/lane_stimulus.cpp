#include "link/stimulus.hpp"

#include "ibscope/protocol/constants.hpp"

namespace ibscope::sim {
namespace {

class LaneStimulus final : public Stimulus {
 public:
  LaneStimulus(LinkClock clock, std::function<WordPacker()> open)
      : clock_(clock), open_(std::move(open)) {}

  [[nodiscard]] LinkClock clock(std::size_t /*dir*/) const override { return clock_; }

  // The directions share a clock, so whichever asks first reads the rows for both.
  LaneWord next_word(std::size_t dir) override {
    if (++asked_[dir] > asked_[dir ^ 1]) read_word();
    return words_[dir];
  }

  void start(Femtoseconds /*now*/) override {
    source_ = open_();
    silent_words_ = 0;
  }
  void halt() override { source_ = nullptr; }
  [[nodiscard]] std::int64_t epoch_ns() const override { return 0; }
  [[nodiscard]] bool finished(Femtoseconds /*now*/) const override {
    return silent_words_ > kSettleWords;
  }

 private:
  void read_word() {
    words_ = {};
    if (!source_) ++silent_words_;
    if (source_ && !source_(words_)) halt();
  }

  LinkClock clock_;
  std::function<WordPacker()> open_;
  WordPacker source_;
  std::array<LaneWord, hw::kDirections> words_{};
  std::array<std::uint64_t, hw::kDirections> asked_{};
  std::uint64_t silent_words_ = 0;
};

bool pack_symbols(const LaneSource& rows, std::array<LaneWord, hw::kDirections>& words) {
  for (std::uint32_t i = 0; i < kWordSymbols; ++i) {
    const auto row = rows();
    if (!row) return false;
    for (std::size_t column = 0; column < row->size(); ++column) {
      LaneWord& word = words[column / line::kLanes];
      const std::size_t lane = column % line::kLanes;
      if (const auto code = (*row)[column]) {
        word.bits[lane] |= std::uint64_t{*code} << protocol::kCodeBits * i;
        word.signal |= static_cast<std::uint16_t>(1U << (kWordSymbols * lane + i));
      }
    }
  }
  return true;
}

}  // namespace

std::unique_ptr<Stimulus> transmit_words(LinkClock clock, std::function<WordPacker()> open) {
  return std::make_unique<LaneStimulus>(clock, std::move(open));
}

std::unique_ptr<Stimulus> transmit_lanes(const LinkSpeed& speed, LaneSourceFactory open) {
  return transmit_words({1, speed.symbol_ns() * kNanosecond}, [open = std::move(open)] {
    return [rows = open()](auto& words) { return pack_symbols(rows, words); };
  });
}

}  // namespace ibscope::sim
