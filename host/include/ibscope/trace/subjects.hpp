#pragma once

#include <deque>
#include <exception>
#include <optional>

#include "ibscope/protocol/fields.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// Gives each entry of a reader with its place in the trace. If the reader has chosen a card, it
// leaves out the entries of the others, but numbers and times stay those of the whole trace.
class Subjects {
 public:
  explicit Subjects(Reader& reader) : reader_(reader) {}

  // Null at the end. It lasts until the next call. Throws DamagedFile.
  const protocol::Subject* next() {
    for (;;) {
      entry_ = first_ns_ && waiting_.empty() ? reader_.next() : next_near_the_start();
      if (entry_ == nullptr) return nullptr;
      const Record& record = entry_->record;
      const std::uint64_t previous_ns = previous_frame_ns_;
      if (record.is_packet()) previous_frame_ns_ = record.time_ns;
      if (reader_.card().value_or(record.card) != record.card) continue;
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
void for_each_subject(Reader& reader, Visitor visit) {
  Subjects subjects(reader);
  while (const protocol::Subject* const subject = subjects.next()) {
    if constexpr (std::is_invocable_v<Visitor, const protocol::Subject&>) {
      if (!visit(*subject)) return;
    } else {
      if (!visit(*subject, subjects.entry())) return;
    }
  }
}

}  // namespace ibscope::trace
