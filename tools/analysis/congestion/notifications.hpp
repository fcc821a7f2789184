#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "analysis/congestion/flow_table.hpp"
#include "analysis/context.hpp"

namespace ibscope::analysis {

// Finds the flow and the mark that each notification answers, and the marks that get none.
//
// The first CNP of a connection may come before the ACK that pairs its QPs. So marks and
// notifications pass through a queue, whose head waits until its flow is known or the queue is
// full.
class Notifications {
 public:
  explicit Notifications(Context& context) : context_(context) {}

  // These two are called as the trace is read. After a break, a notification may be missing.
  void add_cnp(const Packet& cnp);
  void add_break();
  // Each other packet, once its pairing is decided, which may be later.
  void add(const Packet& packet, const Run* run);
  void finish();

 private:
  // For each direction, a time that stands still while it is paused, since it cannot answer then.
  using Clock = std::array<std::uint64_t, hw::kDirections>;

  // A CNP or a break that waits for the packets before it.
  struct Arrival {
    std::uint64_t frame = 0;
    std::uint64_t time_ns = 0;
    std::uint8_t dir = 0;
    bool is_break = false;
    Address src;
    Endpoint dst;
    Clock clock{};
  };

  struct Event {
    enum class Type : std::uint8_t { kMark, kMarkOnAck, kCnp, kBecn, kBreak };

    Type type = Type::kBreak;
    std::uint8_t dir = 0;
    std::uint64_t frame = 0;
    std::uint64_t time_ns = 0;
    FlowTable::Entry* flow = nullptr;
    Clock clock{};
    Clock heard_ns{};  // At the latest packet in each direction
  };

  // The oldest open mark of a flow, if it still is.
  struct Deadline {
    FlowTable::Entry* flow = nullptr;
    FlowTable::OpenMark mark;
    std::uint64_t since_ns = 0;  // On the clock of the answer's direction
  };

  static Clock clock_at(std::uint64_t time_ns, const Progress& progress);
  void arrive(const Arrival& arrival);
  void admit(const Arrival& arrival);
  void advance(std::uint8_t dir, std::uint64_t time_ns, const Clock& clock);
  void push(Event::Type type, std::uint8_t dir, std::uint64_t frame, FlowTable::Entry* flow);
  void drain(std::size_t most_left);
  void forget_flows_if_many();

  void take(const Event& event);
  void take_mark(const Event& event);
  void take_notification(const Event& event);
  void expire(const Clock& heard_ns);
  void judge(FlowTable::Entry& flow, const FlowTable::OpenMark& mark);
  void drop_open_marks(std::string_view why);

  Context& context_;
  const std::uint64_t within_ns_ = context_.options.congestion.cnp_within_ns;
  FlowTable flows_;
  std::deque<Arrival> arrivals_;
  std::deque<Event> events_;
  // Of the latest packet that was admitted.
  std::uint64_t now_ns_ = 0;
  Clock clock_{};
  Clock heard_ns_{};

  // As far as the events have been taken.
  std::array<std::deque<Deadline>, hw::kDirections> deadlines_;  // By the answer's direction
  std::optional<std::uint64_t> first_packet_ns_;
  std::optional<std::uint64_t> break_ns_;
  bool has_seen_answers_ = false;
  bool is_after_break_ = false;  // No packet has come since
};

}  // namespace ibscope::analysis
