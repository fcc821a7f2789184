#include "analysis/storage/srp_units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/storage/scsi.hpp"
#include "ibscope/protocol/packet.hpp"
#include "ibscope/text.hpp"

namespace ibscope::analysis::srp {
namespace {

enum Format : std::uint8_t { kNoData, kDirect, kIndirect, kImmediate };

constexpr std::size_t kCommandBytes = 48;
constexpr std::size_t kDescriptorBytes = 16;
// Where Linux puts immediate data, whatever the descriptors take.
constexpr std::size_t kImmediateAt = 68;

std::uint64_t number(Bytes unit, std::size_t at, std::uint32_t bytes) {
  return at >= unit.size()
             ? 0
             : static_cast<std::uint64_t>(protocol::read_bits(unit.subspan(at), 0, 8 * bytes));
}

Bytes part(Bytes unit, std::size_t at, std::size_t bytes) {
  unit = unit.subspan(std::min(at, unit.size()));
  return unit.first(std::min(bytes, unit.size()));
}

// The first level, without its addressing method.
std::uint64_t lun_of(Bytes unit) { return number(unit, 20, 2) & 0x3FFF; }

Buffer buffer_at(Bytes unit, std::size_t at) {
  return {number(unit, at, 8), static_cast<std::uint32_t>(number(unit, at + 8, 4)),
          static_cast<std::uint32_t>(number(unit, at + 12, 4))};
}

// Reads the descriptor at `command.unit_bytes`, and gives the size of its data.
std::uint64_t take_descriptor(Command& command, Bytes unit, std::uint64_t format,
                              std::size_t count) {
  const std::size_t at = command.unit_bytes;
  if (at == 0 || format == kNoData) return 0;
  if (format == kDirect) {
    command.unit_bytes += kDescriptorBytes;
    return command.buffers.emplace_back(buffer_at(unit, at)).bytes;
  }
  if (format == kIndirect) {
    command.buffers.emplace_back(buffer_at(unit, at)).is_table = true;
    const std::size_t list_at = at + kDescriptorBytes + 4;
    std::ranges::copy(buffers_in(part(unit, list_at, count * kDescriptorBytes)),
                      std::back_inserter(command.buffers));
    command.unit_bytes = list_at + count * kDescriptorBytes;
    return number(unit, at + kDescriptorBytes, 4);
  }
  if (format != kImmediate) return command.unit_bytes = 0;
  command.is_immediate = true;
  command.immediate = part(unit, kImmediateAt, number(unit, at, 4));
  command.unit_bytes += 4;
  return number(unit, at, 4);
}

std::string name_in(const std::map<std::uint64_t, std::string_view>& names, std::uint64_t value,
                    std::string_view what) {
  const auto found = names.find(value);
  return found != names.end() ? std::string(found->second) : fmt::format("{} {:#04x}", what, value);
}

}  // namespace

Command Command::of(Bytes unit) {
  const std::size_t more_cdb = number(unit, 31, 1) & ~3U;
  Command command{.lun = lun_of(unit),
                  .cdb = part(unit, 32, 16 + more_cdb),
                  .unit_bytes = kCommandBytes + more_cdb};
  command.out_bytes = take_descriptor(command, unit, number(unit, 5, 1) >> 4, number(unit, 6, 1));
  command.in_bytes = take_descriptor(command, unit, number(unit, 5, 1) & 15, number(unit, 7, 1));
  return command;
}

Response Response::of(Bytes unit) {
  enum Flag : std::uint8_t {
    kHasCode = 1,
    kHasSense = 2,
    kOutResidual = 4 | 8,
    kInResidual = 16 | 32
  };
  constexpr std::size_t kDataAt = 36;
  const auto if_flagged = [unit](Flag flag, std::size_t at) {
    return (number(unit, 18, 1) & flag) != 0 ? number(unit, at, 4) : 0;
  };
  const std::size_t code_bytes = if_flagged(kHasCode, 32);
  return {static_cast<std::uint8_t>(number(unit, 19, 1)),
          if_flagged(kOutResidual, 20) + if_flagged(kInResidual, 24),
          code_bytes >= 4 ? std::optional(static_cast<std::uint8_t>(number(unit, kDataAt + 3, 1)))
                          : std::nullopt,
          part(unit, kDataAt + code_bytes, if_flagged(kHasSense, 28))};
}

std::uint64_t tag_of(Bytes unit) { return number(unit, 8, 8); }

std::vector<Buffer> buffers_in(Bytes table) {
  std::vector<Buffer> buffers;
  for (std::size_t at = 0; at + kDescriptorBytes <= table.size(); at += kDescriptorBytes)
    buffers.push_back(buffer_at(table, at));
  return buffers;
}

bool looks_like_command(Bytes payload) {
  if (payload.size() <= kCommandBytes || payload[0] != kCommand || number(payload, 2, 3) != 0 ||
      number(payload, 16, 4) != 0)
    return false;
  const Command command = Command::of(payload);
  return command.unit_bytes == payload.size() && command.in_bytes + command.out_bytes != 0;
}

std::vector<std::uint8_t> login_from_rdma_cm(Bytes private_data) {
  std::vector<std::uint8_t> unit(64);
  for (const auto& [from, to, bytes] :
       {std::array<std::size_t, 3>{11, 0, 1}, {0, 8, 8}, {12, 16, 4}, {8, 24, 3}, {16, 32, 32}})
    std::ranges::copy(part(private_data, from, bytes), &unit[to]);
  return unit;
}

std::string name_of(Bytes unit) {
  static const std::map<std::uint64_t, std::string_view> kNames{{kLoginRequest, "SRP_LOGIN_REQ"},
                                                                {kTaskManagement, "SRP_TSK_MGMT"},
                                                                {kCommand, "SRP_CMD"},
                                                                {0x03, "SRP_I_LOGOUT"},
                                                                {0x41, "SRP_CRED_RSP"},
                                                                {0x42, "SRP_AER_RSP"},
                                                                {0x80, "SRP_T_LOGOUT"},
                                                                {0x81, "SRP_CRED_REQ"},
                                                                {0x82, "SRP_AER_REQ"},
                                                                {kLoginResponse, "SRP_LOGIN_RSP"},
                                                                {kResponse, "SRP_RSP"},
                                                                {kLoginReject, "SRP_LOGIN_REJ"}};
  return name_in(kNames, number(unit, 0, 1), "type");
}

std::string detail_of(Bytes unit) {
  static const std::map<std::uint64_t, std::string_view> kFunctions{{0x01, "ABORT TASK"},
                                                                    {0x02, "ABORT TASK SET"},
                                                                    {0x04, "CLEAR TASK SET"},
                                                                    {0x08, "LUN RESET"},
                                                                    {0x40, "CLEAR ACA"}};
  switch (number(unit, 0, 1)) {
    case kLoginRequest:
      return fmt::format("initiator {} target {} largest unit {}", to_hex(part(unit, 32, 16)),
                         to_hex(part(unit, 48, 16)), number(unit, 16, 4));
    case kLoginResponse:
      return fmt::format("credits {} largest units {} and {}", number(unit, 4, 4),
                         number(unit, 16, 4), number(unit, 20, 4));
    case kTaskManagement:
      return fmt::format("{} lun {} task {:#x}",
                         name_in(kFunctions, number(unit, 30, 1), "function"), lun_of(unit),
                         number(unit, 32, 8));
    case kCommand: {
      const Command command = Command::of(unit);
      std::string text = fmt::format("{} lun {}", scsi::command_name(command.cdb), command.lun);
      if (command.out_bytes != 0)
        text +=
            fmt::format(" out {}{}", command.out_bytes, command.is_immediate ? " immediate" : "");
      if (command.in_bytes != 0) text += fmt::format(" in {}", command.in_bytes);
      return text;
    }
    case kResponse:
      return fmt::format("credits {}", number(unit, 4, 4));
    default:
      return {};
  }
}

std::string status_of(Bytes unit) {
  static const std::map<std::uint64_t, std::string_view> kRejections{
      {0x10000, "no channel"},
      {0x10001, "too few resources"},
      {0x10002, "unit too large"},
      {0x10003, "unknown target"},
      {0x10004, "unsupported descriptor"},
      {0x10005, "no second channel"},
      {0x10006, "channel limit reached"}};
  static const std::map<std::uint64_t, std::string_view> kCodes{
      {2, "invalid fields"}, {4, "function not supported"}, {5, "function failed"}};
  if (number(unit, 0, 1) == kLoginReject)
    return "rejected: " + name_in(kRejections, number(unit, 4, 4), "reason");
  if (number(unit, 0, 1) != kResponse) return "ok";
  const Response response = Response::of(unit);
  if (const std::uint8_t code = response.code.value_or(0); code != 0)
    return name_in(kCodes, code, "response code");
  return scsi::status_name(response.status, response.sense);
}

}  // namespace ibscope::analysis::srp
