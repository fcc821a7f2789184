#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <optional>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/trace/read_ahead.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// With kAhead, the reader runs as a ReadAhead where that pays, and the caller must keep to the
// rules of that class.
enum class Pace : std::uint8_t { kInStep, kAhead };

// Gives each entry of a reader with its place in the trace. If the reader has chosen a card, it
// leaves out the entries of the others, but numbers and times stay those of the whole trace.
class Subjects {
 public:
  explicit Subjects(Reader& reader, Pace pace = Pace::kInStep)
      : reader_(reader),
        card_(reader.card()),
        may_read_ahead_(pace == Pace::kAhead && ReadAhead::pays_for(reader.file())) {}

  // Null at the end. It lasts until the next call. Throws DamagedFile.
  const protocol::Subject* next() {
    for (;;) {
      entry_ = ahead_                          ? ahead_->next()
               : first_ns_ && waiting_.empty() ? reader_.next()
                                               : next_near_the_start();
      if (entry_ == nullptr) return nullptr;
      const Record& record = entry_->record;
      const std::uint64_t previous_ns = previous_frame_ns_;
      if (record.is_packet()) previous_frame_ns_ = record.time_ns;
      if (card_.value_or(record.card) != record.card) continue;
      protocol::Subject& subject = subject_.emplace(record);
      subject.frame = entry_->frame;
      subject.comment = entry_->comment;
      subject.first_frame_ns = first_ns_.value_or(0);
      subject.previous_frame_ns = previous_ns;
      return &subject;
    }
  }
  // That of the latest subject.
  [[nodiscard]] const Entry& entry() const { return *entry_; }

 private:
  const Entry* next_near_the_start();
  void read_to_first_frame();

  Reader& reader_;
  // The reader's. Its own lies among members that the thread of a ReadAhead keeps writing.
  std::optional<std::uint8_t> card_;
  bool may_read_ahead_;
  std::unique_ptr<ReadAhead> ahead_;
  const Entry* entry_ = nullptr;
  std::optional<protocol::Subject> subject_;
  std::optional<std::uint64_t> first_ns_;
  std::uint64_t previous_frame_ns_ = 0;
  // What was read ahead. The first is the latest that was given.
  std::deque<Entry> waiting_;
  std::exception_ptr damage_;  // What came after those
};

// Until `visit` returns false. That takes the subject, or the subject and its entry.
template <typename Visitor>
void for_each_subject(Reader& reader, Visitor visit, Pace pace = Pace::kInStep) {
  Subjects subjects(reader, pace);
  while (const protocol::Subject* const subject = subjects.next()) {
    if constexpr (std::is_invocable_v<Visitor, const protocol::Subject&>) {
      if (!visit(*subject)) return;
    } else {
      if (!visit(*subject, subjects.entry())) return;
    }
  }
}

}  // namespace ibscope::trace
