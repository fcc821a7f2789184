#include "ualink/pod/ledger.hpp"

#include <utility>

namespace ibscope::sim::pod {

void Ledger::open(Message& request, std::uint32_t on_switch, Completion done) {
  Tags& tags = tags_of(request, on_switch);
  do {
    request.tag = tags.next;
    tags.next = static_cast<std::uint16_t>((tags.next + 1) % kTags);
  } while (tags.open[request.tag]);
  tags.open[request.tag] =
      std::make_unique<Open>(Open{{request.command, on_switch}, std::move(done)});
  ++tags.in_use;
  ++opened;
}

void Ledger::mark(const Message& message, std::uint32_t on_switch, Picoseconds time) {
  const auto& open = tags_of(message, on_switch).open[message.tag];
  if (!open || open->transaction.marked > kStages.size()) {
    ++strays;
    return;
  }
  open->transaction.marks[open->transaction.marked++] = time;
}

void Ledger::close(const Message& response, std::uint32_t on_switch) {
  Tags& tags = tags_of(response, on_switch);
  const auto open = std::move(tags.open[response.tag]);
  if (!open) return;
  --tags.in_use;
  ++answered;
  if (open->done) open->done(open->transaction, response);
  on_each(open->transaction, response);
}

}  // namespace ibscope::sim::pod
