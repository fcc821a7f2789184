#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/bytes.hpp"

// The information units of the SCSI RDMA Protocol. What lies beyond the given bytes reads as zero.
namespace ibscope::analysis::srp {

enum Type : std::uint8_t {
  kLoginRequest = 0x00,
  kTaskManagement = 0x01,
  kCommand = 0x02,
  kLoginResponse = 0xC0,
  kResponse = 0xC1,
  kLoginReject = 0xC2
};

// Memory of the initiator that the target reads or writes.
struct Buffer {
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::uint32_t bytes = 0;
  bool is_table = false;  // It holds more of these
};

struct Command {
  static Command of(Bytes unit);

  std::uint64_t lun = 0;
  Bytes cdb;
  std::vector<Buffer> buffers;
  std::uint64_t out_bytes = 0;
  std::uint64_t in_bytes = 0;
  bool is_immediate = false;  // The data to write is in the unit
  Bytes immediate;
  std::size_t unit_bytes = 0;  // As its descriptors say; 0 if one has an unknown format
};

struct Response {
  static Response of(Bytes unit);

  std::uint8_t status = 0;
  std::uint64_t residual = 0;
  std::optional<std::uint8_t> code;  // Of task management, or of a unit that was not understood
  Bytes sense;
};

inline constexpr std::size_t kShortestUnit = 16;
std::uint64_t tag_of(Bytes unit);
std::vector<Buffer> buffers_in(Bytes table);
// Whether a send on an unknown connection is an SRP_CMD beyond reasonable doubt.
bool looks_like_command(Bytes payload);
// The RDMA CM has less room for a login, and so another layout. This gives the usual one.
std::vector<std::uint8_t> login_from_rdma_cm(Bytes private_data);

std::string name_of(Bytes unit);
std::string detail_of(Bytes unit);
std::string status_of(Bytes unit);

}  // namespace ibscope::analysis::srp
