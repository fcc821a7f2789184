#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ibscope/trace/reader.hpp"
#include "ibscope/trigger/machine.hpp"

// Puts into words what a trigger found in an event, in its memory and in a trace.
namespace ibscope::trigger {

// A and B of a comparison, where the subject and the memory have them.
std::pair<std::optional<Value>, std::optional<Value>> sides_of(const Comparison& comparison,
                                                               const protocol::Subject& subject,
                                                               const Memory& memory);

// What the subject had, where a leaf of a condition wanted something else.
std::string found_instead(const Node& leaf, const protocol::Subject& subject, const Memory& memory);

// An entry as a step has left it.
struct EntryState {
  // As in "next[bth.destqp=64] = 18".
  [[nodiscard]] std::string text() const;

  NamedKey key;
  std::optional<Value> value;  // Of a counter or a remembered value that exists
  std::string state;           // Otherwise: "started", "forgotten", "lost" and so on
};

// The entries that a branch's condition reads. Ask before its step.
std::vector<EntryState> entries_read(const Program& program, const Branch& branch,
                                     const protocol::Subject& subject, const Memory& memory);
// Those that a step has changed. The subject is null for a time-out.
std::vector<EntryState> entries_changed(const Program& program, const Step& step,
                                        const protocol::Subject* subject, const Memory& memory);

// Whether the outcome for an event depends on the events before it.
bool has_history(const Program& program);
// Whether the trace has cut off bytes of the packet that the trigger may look at.
bool is_cut_too_short(const Program& program, const protocol::Subject& subject);

// What a trace has shown to be missing, as far as it has been read.
struct Missing {
  std::uint64_t lost_packets = 0;
  std::uint64_t cut_packets = 0;  // Only those that are cut too short
};

// Each way in which a trace lacks events that the trigger would have seen on the link.
std::vector<std::string> blind_spots(const Program& program, const trace::Metadata& metadata,
                                     const Missing& missing);

}  // namespace ibscope::trigger
