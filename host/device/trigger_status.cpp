#include "trigger_status.hpp"

#include <span>

namespace ibscope::device {
namespace {

// A faulty device may name a table or an access that the program does not use.
const trigger::Entry* fired_entry(hw::SequencerKeyStatus keys, const trigger::Program& program,
                                  const trigger::Image& image) {
  const auto found = image.access_entries.find(std::size_t{keys.table_number} * hw::kAccesses +
                                               (keys.timed_out ? 0 : keys.access));
  if (!keys.fired || found == image.access_entries.end() || found->second.fields.empty())
    return nullptr;
  return keys.timed_out ? program.started_as(found->second.variable) : &found->second;
}

}  // namespace

void add_trigger_status(const ibscope_ioc_status& raw, const trigger::Program& program,
                        const trigger::Image& image, Status& status) {
  auto* count = status.counters.begin();
  for (const std::size_t counter : program.plain_counters()) {
    const trigger::Placement& placement = image.variables[counter];
    const std::uint32_t number = placement.numbers.front();
    *count++ = placement.in_table ? raw.last_values[number] : raw.counters[number];
  }

  // An old image gives all ones, and an old driver zeros. Every run enters the first state.
  if (raw.keys_lost == UINT64_MAX || raw.state_entries[0] == 0) return;
  const auto entries = std::span(raw.state_entries).first(program.states.size());
  status.state_entries.assign(entries.begin(), entries.end());
  status.keys_lost = raw.keys_lost;
  const auto keys = hw::SequencerKeyStatus::unpack(raw.key_status);
  status.was_disarmed = keys.doubted;
  // The sequencer runs ahead of the recorder, so it may fire after the run's end.
  if (const auto* const entry =
          status.trigger_time_ns ? fired_entry(keys, program, image) : nullptr)
    status.trigger_key = entry->named(raw.fired_key);
}

}  // namespace ibscope::device
