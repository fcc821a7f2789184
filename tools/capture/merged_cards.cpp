#include "capture/merged_cards.hpp"

#include <poll.h>

#include <algorithm>

#include "capture/runs.hpp"

namespace ibscope::capture {
namespace {

using Phase = MergedCard::Phase;

constexpr auto kMeasurementInterval = std::chrono::milliseconds(250);
constexpr std::uint64_t kReadsPerLookAtTheClock = 256;
constexpr std::uint64_t kReadsPerLookAtTheRings = 4096;
// A quiet card's time moves on without a sign, so a record that waits for it must look again soon.
constexpr int kWaitForTimeMs = 1;
constexpr int kWaitForRecordsMs = 100;

}  // namespace

MergedCards::MergedCards(std::span<device::Device* const> devices, Options options,
                         Observer& observer)
    : options_(options) {
  for (device::Device* const device : devices)
    cards_.emplace_back(static_cast<std::uint8_t>(cards_.size()), *device, observer);
}

void MergedCards::configure(const device::Settings& settings) {
  for (std::size_t card = 0; card < cards_.size(); ++card) configure(card, settings);
}

void MergedCards::configure(std::size_t card, const device::Settings& settings) {
  cards_[card].configure(settings);
  streams_ = settings.mode == hw::Mode::kStream;
}

void MergedCards::arm() {
  for (MergedCard& card : cards_) card.arm();
  for (MergedCard& card : cards_) card.look();
}

device::Read MergedCards::read(Record& record) {
  if (reads_++ % kReadsPerLookAtTheClock == 0) attend_to_clocks_and_failures();
  if (reads_ % kReadsPerLookAtTheRings == 0) release_cards_that_are_ahead();
  MergedCard* first = earliest();
  const auto time_of_first = [&first] {
    return first != nullptr ? first->next()->time_ns : UINT64_MAX;
  };
  // Simulations take turns so that their times stay together, as those of real cards do.
  const MergedCard* const only = options_.are_simulated && options_.share_triggers && !trigger_ns_
                                     ? furthest_behind(time_of_first())
                                     : nullptr;
  // The card that gave the last record goes first. Its next one shows which others need no asking,
  // and to ask a quiet card costs a look at its status.
  for (std::size_t turn = 0; turn < cards_.size(); ++turn) {
    MergedCard& card = cards_[(last_giver_ + turn) % cards_.size()];
    if ((only != nullptr && only != &card) || !card.may_precede(time_of_first())) continue;
    card.fetch(latest_ns_);
    if (card.next() == nullptr) continue;
    if (options_.share_triggers && !trigger_ns_) card.look();
    if (card.next()->time_ns < time_of_first()) first = &card;
  }
  if (options_.share_triggers) pass_trigger_on();

  if (furthest_behind(time_of_first()) == nullptr) {
    if (first == nullptr) return device::Read::kEnd;
    give(*first, record);
    return device::Read::kRecord;
  }
  wait(time_of_first());
  return device::Read::kNothingYet;
}

MergedCard* MergedCards::earliest() {
  MergedCard* first = nullptr;
  for (MergedCard& card : cards_) {
    if (card.next() != nullptr &&
        (first == nullptr || card.next()->time_ns < first->next()->time_ns))
      first = &card;
  }
  return first;
}

// Of the cards that a record of that time has to wait for.
MergedCard* MergedCards::furthest_behind(std::uint64_t time_ns) {
  MergedCard* behind = nullptr;
  for (MergedCard& card : cards_) {
    if (card.may_precede(time_ns) && (behind == nullptr || card.now_ns() < behind->now_ns()))
      behind = &card;
  }
  return behind;
}

void MergedCards::give(MergedCard& card, Record& record) {
  card.take(record);
  last_giver_ = record.card;
  if (!record.is_packet()) return;
  if (record.time_ns >= latest_ns_) {
    latest_ns_ = record.time_ns;
    latest_card_ = record.card;
  } else if (record.card != latest_card_) {
    ++out_of_order_;
  }
}

// To keep the order is not worth a loss. So a card whose ring fills up does not wait for the
// others.
void MergedCards::wait(std::uint64_t time_ns) {
  if (options_.are_simulated) return;
  attend_to_clocks_and_failures();
  std::vector<pollfd> awaited;
  for (MergedCard& card : cards_) {
    if (card.may_precede(time_ns)) awaited.push_back({.fd = card.descriptor(), .events = POLLIN});
    if (card.next() == nullptr || !card.look() || !card.may_lose_soon()) continue;
    for (MergedCard& other : cards_) {
      if (&other != &card) other.assume_quiet_until(card.now_ns());
    }
    return;
  }
  poll(awaited.data(), awaited.size(),
       streams_ && time_ns != UINT64_MAX ? kWaitForTimeMs : kWaitForRecordsMs);
}

// After a poor comparison of the clocks, one card's packets lie in the future of another. If that
// one is busy, wait() is never reached, while the ring of the first fills up.
void MergedCards::release_cards_that_are_ahead() {
  if (options_.are_simulated) return;
  for (MergedCard& card : cards_) {
    if (card.next() == nullptr || !card.look() || !card.may_lose_soon()) continue;
    for (MergedCard& other : cards_) {
      if (&other != &card && other.look() && other.now_ns() < card.next()->time_ns)
        other.assume_quiet_until(card.now_ns());
    }
  }
}

// A window's records come only from its trigger on, so the card's status is fresh by then.
void MergedCards::pass_trigger_on() {
  for (std::size_t number = 0; number < cards_.size(); ++number) {
    MergedCard& card = cards_[number];
    if (!trigger_ns_ && card.next() != nullptr) trigger_ns_ = card.status().trigger_time_ns;
  }
  for (std::size_t number = 0; trigger_ns_ && number < cards_.size(); ++number) {
    MergedCard& card = cards_[number];
    if (has_been_triggered_[number] ||
        (options_.are_simulated && card.next() == nullptr && card.now_ns() < *trigger_ns_))
      continue;
    has_been_triggered_[number] = true;
    if (card.next() == nullptr) card.command(&device::Device::press_button);
  }
}

// The first card that records is the one that the others follow.
void MergedCards::attend_to_clocks_and_failures() {
  const auto now = std::chrono::steady_clock::now();
  if (options_.are_simulated || now < next_measurement_) return;
  next_measurement_ = now + kMeasurementInterval;
  const auto leader =
      std::ranges::find_if(cards_, [](MergedCard& card) { return card.look().has_value(); });
  if (leader == cards_.end()) return;
  for (MergedCard& card : cards_) {
    const bool restarts = card.phase() == Phase::kFailed && card.next() == nullptr && streams_ &&
                          !is_stopping_ && now >= card.next_try() &&
                          card.arm_again(leader->now_ns() - leader->status().start_time_ns);
    const auto own = &card != &*leader ? card.look() : std::nullopt;
    const auto lead = own ? leader->look() : std::nullopt;
    if (!own || !lead) continue;
    const std::int64_t offset_ns = lead->offset_ns + leader->clock.correction_ns() - own->offset_ns;
    restarts ? card.restart_clock(offset_ns)
             : card.clock.measure(offset_ns, lead->uncertainty_ns + own->uncertainty_ns);
  }
}

void MergedCards::press_button() {
  for (MergedCard& card : cards_) card.command(&device::Device::press_button);
}

void MergedCards::stop() {
  is_stopping_ = true;
  for (MergedCard& card : cards_) card.command(&device::Device::stop);
}

void MergedCards::abort_upload() {
  is_stopping_ = true;
  for (MergedCard& card : cards_) card.command(&device::Device::abort_upload);
}

// The buffer that is fullest stands for all.
device::Status MergedCards::status() {
  std::optional<device::Status> total;
  for (MergedCard& card : cards_) {
    card.look();
    const device::Status own = card.status();
    if (!total) {
      total = own;
      continue;
    }
    add_counts(*total, own);
    total->elapsed_ns = std::max(total->elapsed_ns, own.elapsed_ns);
    if (own.state != hw::RunState::kIdle) total->state = own.state;
    if (total->stop_reason == hw::StopReason::kAborted) total->stop_reason = own.stop_reason;
    if (own.written_bytes + total->uploaded_bytes > total->written_bytes + own.uploaded_bytes) {
      total->written_bytes = own.written_bytes;
      total->uploaded_bytes = own.uploaded_bytes;
      total->upload_bytes = own.upload_bytes;
    }
  }
  return total.value_or(device::Status{});
}

}  // namespace ibscope::capture
