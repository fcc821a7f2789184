#pragma once

#include <cstdint>
#include <optional>

#include "ibscope/bytes.hpp"
#include "ibscope/hw.hpp"

// Bitstreams for the FPGA of IBSCOPE_FIRST_BOARD, a Lattice ECP5.
namespace ibscope::update {

// What tools/synth puts into a bitstream's user code.
struct EngineIdentity {
  std::uint32_t version;
  hw::Protocol protocol;
  unsigned build;  // A SOC_ENGINE_BUILD_*
};

// Whether it has the preamble of an ECP5 bitstream where one would.
bool starts_as_bitstream(Bytes bytes);
// Follows the commands as the FPGA does, and gives the user code. Throws InputError with the place
// and the cause if the FPGA would not wake up: for another part, a wrong CRC or an early end.
std::uint32_t check_bitstream(Bytes bytes);
// Nothing for the user code of a bitstream that tools/synth has not made.
std::optional<EngineIdentity> identity_in(std::uint32_t user_code);

}  // namespace ibscope::update
