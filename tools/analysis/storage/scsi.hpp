#pragma once

#include <string>

#include "analysis/row.hpp"

namespace ibscope::analysis::scsi {

std::string command_name(Bytes cdb);
// "ok", or as in "check condition: illegal request, block address out of range".
std::string status_name(std::uint8_t status, Bytes sense);

// Each fills in what the bytes say.
void take_cdb(ScsiCommand& command, Bytes cdb);
void take_status(ScsiCommand& command, std::uint8_t status, Bytes sense);

// The blocks, and what the data says of the device. Its text is not yet made printable.
std::string detail_of(const ScsiCommand& command);

}  // namespace ibscope::analysis::scsi
