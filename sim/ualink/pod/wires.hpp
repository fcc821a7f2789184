#pragma once

#include "ualink/cycle.hpp"
#include "ualink/pod/message.hpp"

// What a tap sees of the model's beats.
namespace ibscope::sim::pod {

void drive_beat(Cycle& cycle, const Message& message, std::uint32_t beat, std::uint32_t port_id);
void drive_return(Cycle& cycle, const Loan& loan, std::uint32_t port_id);

}  // namespace ibscope::sim::pod
