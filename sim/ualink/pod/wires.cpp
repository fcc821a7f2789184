#include "ualink/pod/wires.hpp"

namespace ibscope::sim::pod {
namespace {

using FieldValues = std::initializer_list<std::pair<const protocol::HeaderField*, std::uint64_t>>;

// Raises a valid bit, and gives each signal that comes with it its field's value, or 0.
void drive(Cycle& cycle, upli::Channel channel, bool credit, std::uint32_t port, FieldValues values,
           Bytes data = {}) {
  for (std::size_t i = 0; i < upli::kSignals.size(); ++i) {
    const upli::SignalInfo& wire = upli::kSignals[i];
    const auto signal = static_cast<upli::Signal>(i);
    if (wire.channel != channel || wire.credit != credit) continue;
    if (wire.field == nullptr) {
      is_valid_bit(wire) ? cycle.set(signal, 1, port) : cycle.set_data(signal, data);
      continue;
    }
    const auto* const found =
        std::ranges::find(values, wire.field, &FieldValues::value_type::first);
    cycle.set(signal, found != values.end() ? found->second : 0, port);
  }
}

}  // namespace

void drive_beat(Cycle& cycle, const Message& message, std::uint32_t beat, std::uint32_t port_id) {
  const std::uint32_t beats = std::max(1U, message.data_beats());
  for (const Loan& loan : message.loans) {
    if (beat >= loan.beats) continue;
    drive(cycle, loan.channel, false, 0,
          {{&upli::kCmd, message.command},
           {&upli::kStatus, message.status},
           {&upli::kTag, message.tag},
           {&upli::kAddr, message.address},
           {&upli::kSrc, message.src},
           {&upli::kDst, message.dst},
           {&upli::kLen, message.bytes / 4 - 1},
           {&upli::kBeats, beats - 1},
           {&upli::kAttr, message.attributes},
           {&upli::kPort, port_id},
           {&upli::kVc, message.vc},
           {&upli::kPool, loan.account == Loan::kPool},
           {&upli::kLast, beat + 1 == beats}},
          Bytes(message.data).subspan(std::size_t{beat} * upli::kDataBytes));
  }
}

void drive_return(Cycle& cycle, const Loan& loan, std::uint32_t port_id) {
  drive(cycle, loan.channel, true, port_id,
        {{&upli::kVc, loan.account % kVcs},
         {&upli::kPool, loan.account == Loan::kPool},
         {&upli::kNum, loan.beats - 1}});
}

}  // namespace ibscope::sim::pod
