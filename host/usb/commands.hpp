#pragma once

#include <ibscope/commands.h>

#include "ibscope/update/controller.hpp"
#include "ibscope/usb/port.hpp"

// The controller's commands, as vendor requests.
namespace ibscope::usb {

ibscope_outcome send(Port& port, ibscope_command command, std::uint32_t argument, Bytes data);
// Throws IoError unless all of the answer comes.
void ask(Port& port, ibscope_command command, std::uint32_t argument,
         std::span<std::uint8_t> answer);
update::State state_of(Port& port);

}  // namespace ibscope::usb
