#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "analysis/analysis.hpp"
#include "analysis/cards.hpp"
#include "analysis/link_rates.hpp"
#include "analysis/progress.hpp"

namespace ibscope::analysis {

// What the decoders of one link share: where the pass has got to, and the way out for their
// results.
class Context : public Progress {
 public:
  Context(const Options& chosen, Listener& to)
      : options(chosen),
        listener(to),
        assignments(chosen.assignments),
        rates(chosen.link_bits_per_second) {}

  [[nodiscard]] bool wants(Level level) const { return (options.levels & level_bit(level)) != 0; }

  [[nodiscard]] bool counts(std::uint64_t number) const {
    return !options.counts || options.counts(number);
  }

  // Packets that were held back take it back to their place.
  void go_to(const Progress& progress) {
    static_cast<Progress&>(*this) = progress;
    if (!suspects_.empty()) judge_suspects(false);
  }
  // The link lost a packet here: its receiver would discard it, or the link went down.
  void note_loss() {
    ++latest.losses;
    latest.loss_ns = latest.now_ns;
  }
  // The capture missed something here. To the decoders, that is a loss too.
  void note_gap() {
    ++latest.gaps;
    gap_times.add_gap();
    note_loss();
    go_to(latest);
  }
  // The row that holds this frame will have these errors. Frames come in their order.
  void note_errors(std::uint64_t number, std::uint8_t errors);
  void finish() { judge_suspects(true); }

  // A row that starts with the packet. It must be given to close() or to cancel().
  Row open(Level level, const Packet& packet);
  // The same in a new row of the caller's.
  void open(Level level, const Packet& packet, Row& row);
  // The same for one that is filled in already.
  void open(Level level, Row& row);
  void close(Row&& row);
  void cancel(const Row& row) { fill(row.level, row.place, nullptr); }

  void count(Rule rule, std::uint64_t things = 1) {
    outcome.checked[static_cast<std::size_t>(rule)] += things;
  }
  // Why the rule could not judge something. It is shown if the rule judges nothing at all.
  void cannot_check(Rule rule, std::string_view why) {
    if (std::string& first = outcome.unchecked[static_cast<std::size_t>(rule)]; first.empty())
      first = why;
  }
  void find(Rule rule, const Packet& packet, std::string message) {
    listener.finding({rule, packet.frame(), packet.time_ns(), std::move(message)});
  }
  void find(Rule rule, const Row& row, std::string message) {
    listener.finding({rule, row.first.frame(), row.first.time_ns(), std::move(message)});
  }
  // A fault of packets missing in that direction. It is a finding unless the capture soon turns
  // out to be at fault itself.
  void suspect(Rule rule, const Packet& packet, std::uint8_t dir, std::string message,
               bool is_skip = false);
  // A packet has come that the one in that frame had skipped.
  void note_late_packet(std::uint64_t skip_frame);
  // Whether the request has had no answer for too long, while the capture would have shown one.
  [[nodiscard]] bool is_overdue(const Wait& wait, std::uint8_t dir, const Patience& patience) const;
  // Each text is given once.
  void notice(const std::string& text);

  const Options& options;
  Listener& listener;
  RowMerger* merger = nullptr;  // It takes the rows, where those of several cards need an order
  Assignments assignments;
  LinkRates rates;
  Outcome outcome;
  // How far the trace has been read. The context itself lags behind while packets are held back.
  Progress latest;
  GapTimes gap_times;
  std::uint64_t copy_delay_ns = 0;  // The longest between a packet and the capture's copy of it

 private:
  // Rows wait here for those that began before them.
  struct Queue {
    std::uint64_t first_place = 0;
    std::size_t bytes = 0;
    std::deque<std::optional<std::unique_ptr<Row>>> slots;
  };

  struct Suspect {
    Finding finding;
    Progress at;
    std::uint8_t dir;
    bool awaits_late_packet;  // Until that comes, no copy explains it
  };

  void give(const Row& row);
  void judge_suspects(bool is_end);
  [[nodiscard]] bool orders(Level level) const { return options.describe && wants(level); }
  void fill(Level level, std::uint64_t place, std::unique_ptr<Row> row);

  std::array<Queue, kLevelNames.size()> queues_;
  std::deque<Suspect> suspects_;
  std::deque<std::pair<std::uint64_t, std::uint8_t>> errors_;  // Of the latest frames that have any
};

}  // namespace ibscope::analysis
