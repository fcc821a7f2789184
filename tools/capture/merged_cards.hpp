#pragma once

#include <deque>
#include <span>

#include "capture/merged_card.hpp"

namespace ibscope::capture {

// Several analyzers as one, which gives their records in order of time, and each with its card.
//
// A record waits in its card's ring until every other card has given a later one, or is known to
// have been quiet until then. So the memory is that of the rings.
class MergedCards final : public device::Device {
 public:
  struct Options {
    bool are_simulated = false;  // Then their time passes only while they are read
    bool share_triggers = false;
  };

  MergedCards(std::span<device::Device* const> devices, Options options, Observer& observer);

  [[nodiscard]] const device::Info& info() const override { return cards_.front().info(); }
  void configure(const device::Settings& settings) override;
  // Each card's own may have the fields of another protocol, or a smaller buffer.
  void configure(std::size_t card, const device::Settings& settings);
  void arm() override;
  device::Read read(Record& record) override;
  void press_button() override;
  void stop() override;
  void abort_upload() override;
  // The sums. It also brings each card's own status up to date.
  device::Status status() override;

  [[nodiscard]] const MergedCard& card(std::size_t number) const { return cards_[number]; }
  // The packets that come after a later one of another card.
  [[nodiscard]] std::uint64_t out_of_order() const { return out_of_order_; }

 private:
  MergedCard* earliest();
  MergedCard* furthest_behind(std::uint64_t time_ns);
  void give(MergedCard& card, Record& record);
  void wait(std::uint64_t time_ns);
  void release_cards_that_are_ahead();
  void pass_trigger_on();
  void attend_to_clocks_and_failures();

  std::deque<MergedCard> cards_;
  Options options_;
  bool streams_ = false;
  bool is_stopping_ = false;
  std::uint64_t reads_ = 0;
  std::size_t last_giver_ = 0;
  MergedCard::Moment next_measurement_;

  std::optional<std::uint64_t> trigger_ns_;
  std::array<bool, kMostCards> has_been_triggered_{};

  std::uint64_t latest_ns_ = 0;
  std::uint8_t latest_card_ = 0;  // Whose packet had that time
  std::uint64_t out_of_order_ = 0;
};

}  // namespace ibscope::capture
