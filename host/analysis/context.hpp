#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "analysis/analysis.hpp"

namespace ibscope::analysis {

// A trace may end while an answer is on its way. This says how long is too long.
class Patience {
 public:
  void note(std::uint64_t latency_ns) {
    longest_ns_ = std::max(longest_ns_.value_or(1), latency_ns);
  }
  [[nodiscard]] bool ran_out(std::uint64_t asked_ns, std::uint64_t now_ns) const {
    return now_ns > asked_ns && (now_ns - asked_ns) / kFactor >= longest_ns_.value_or(kUsualNs);
  }

 private:
  static constexpr std::uint64_t kFactor = 10;
  static constexpr std::uint64_t kUsualNs = 10'000;

  std::optional<std::uint64_t> longest_ns_;
};

// What the decoders of one pass share: where it has got to, and the way out for their results.
class Context {
 public:
  Context(const Options& chosen, Listener& to)
      : options(chosen), listener(to), assignments(chosen.assignments) {}

  [[nodiscard]] bool wants(Level level) const { return (options.levels & level_bit(level)) != 0; }

  // A row that starts with the packet. It must be given to close() or to cancel().
  Row open(Level level, const Packet& packet);
  // The same for one that is filled in already.
  void open(Level level, Row& row);
  void close(Row&& row);
  void cancel(const Row& row) { fill(row.level, row.place, nullptr); }

  void count(Rule rule) { ++outcome.checked[static_cast<std::size_t>(rule)]; }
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
  // Each text is given once.
  void notice(const std::string& text);

  const Options& options;
  Listener& listener;
  Assignments assignments;
  Outcome outcome;
  std::uint64_t frame = 0;
  std::uint64_t now_ns = 0;
  std::uint64_t gaps = 0;    // Times that the analyzer missed something
  std::uint64_t losses = 0;  // Those, and packets that could not be used

 private:
  // Rows wait here for those that began before them.
  struct Queue {
    std::uint64_t first_place = 0;
    std::size_t bytes = 0;
    std::deque<std::optional<std::unique_ptr<Row>>> slots;
  };

  [[nodiscard]] bool orders(Level level) const { return options.describe && wants(level); }
  void fill(Level level, std::uint64_t place, std::unique_ptr<Row> row);

  std::array<Queue, kLevelNames.size()> queues_;
};

}  // namespace ibscope::analysis
