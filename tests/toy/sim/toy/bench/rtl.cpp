#include "toy/bench/rtl.hpp"

#include <Vtoy_front_end.h>

#include <utility>

#include "bench/front_end_model.hpp"
#include "bench/stepped_replay.hpp"
#include "ibscope/bytes.hpp"
#include "ibscope/error.hpp"

namespace ibscope::toy {
namespace {

class WordReplay final : public sim::SteppedReplay {
 public:
  WordReplay(const sim::Fixture& fixture, Vtoy_front_end& rtl, sim::PacketSourceFactory open)
      : SteppedReplay(fixture), rtl_(rtl), open_(std::move(open)) {
    rtl_.valid_i = 0;
  }

 private:
  std::uint64_t rewind() override {
    source_ = open_();
    next_ = source_->next();
    return next_time_ns().value_or(0);
  }
  [[nodiscard]] std::optional<std::uint64_t> next_time_ns() const override {
    return next_ != nullptr ? std::optional(next_->time_ns) : std::nullopt;
  }
  void show_next() override {
    if (next_->bytes.size() != 4) throw InputError("a toy packet must have four bytes");
    rtl_.valid_i = static_cast<CData>(1 << next_->dir);
    rtl_.word_i = QData{load_big<std::uint32_t>(next_->bytes.data())} << 32 * next_->dir;
    next_ = source_->next();
  }
  void show_nothing() override { rtl_.valid_i = 0; }

  Vtoy_front_end& rtl_;
  sim::PacketSourceFactory open_;
  std::unique_ptr<sim::PacketSource> source_;
  const sim::Packet* next_ = nullptr;
};

}  // namespace

sim::FrontEndRtl rtl(const sim::PacketSourceFactory& open) {
  return sim::verilated<Vtoy_front_end, WordReplay>(open);
}

}  // namespace ibscope::toy
