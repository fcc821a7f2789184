#pragma once

#include <list>

#include "analysis/context.hpp"
#include "analysis/transport/flow.hpp"

namespace ibscope::analysis {

// Holds the messages that are under way, and for a while those that are done, since their packets
// may come again. Then it makes rows of them.
class Messages {
 public:
  explicit Messages(Context& context) : context_(context) {}

  // One without request packets. The flow must have none that starts there.
  Message& open(Flow& flow, Psn psn, const Packet& packet);
  // The last that starts at or before the PSN, or null.
  static Message* at_or_before(Flow& flow, Psn psn) {
    const std::size_t count = flow.messages.count_up_to(psn);
    return count == 0 ? nullptr : flow.messages.items()[count - 1].message;
  }

  // Keeps the start of its payload for a decoder.
  void keep_data(Message& message, Bytes payload);
  void drop_data(Message& message);
  // `later` has no request, or goes on where `message` ends. It is gone afterwards.
  void join(Message& message, Message& later);
  // Nothing more is due for it.
  void settle(Message& message);

  void close(Message& message);
  void close_all(Flow& flow);
  // Closes those that have waited long enough, or are too many.
  void expire();

  [[nodiscard]] const Patience& patience() const { return patience_; }

 private:
  void judge(Message& message);
  void judge_answer(Message& message);
  [[nodiscard]] bool is_excused(const Message& message) const;
  [[nodiscard]] bool is_overdue(const Message& message) const;
  std::list<Message>& list_of(const Message& message);
  void erase(Message& message);

  Context& context_;
  std::list<Message> open_;
  std::list<Message> overdue_;
  std::list<Message> settled_;
  std::size_t data_bytes_ = 0;
  Patience patience_;
};

}  // namespace ibscope::analysis
