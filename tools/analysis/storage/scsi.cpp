#include "analysis/storage/scsi.hpp"

#include <fmt/core.h>

#include <map>

#include "ibscope/text.hpp"

namespace ibscope::analysis::scsi {
namespace {

using Names = std::map<unsigned, std::string_view>;

constexpr unsigned kInquiry = 0x12;
constexpr unsigned kReadCapacity10 = 0x25;
constexpr unsigned kReadCapacity16 = 0x9E10;

// Some opcodes have a service action, which is the low byte here.
const Names kCommands{{0x00, "TEST UNIT READY"},
                      {0x03, "REQUEST SENSE"},
                      {0x04, "FORMAT UNIT"},
                      {0x08, "READ(6)"},
                      {0x0A, "WRITE(6)"},
                      {kInquiry, "INQUIRY"},
                      {0x15, "MODE SELECT(6)"},
                      {0x16, "RESERVE(6)"},
                      {0x17, "RELEASE(6)"},
                      {0x1A, "MODE SENSE(6)"},
                      {0x1B, "START STOP UNIT"},
                      {0x1D, "SEND DIAGNOSTIC"},
                      {0x1E, "PREVENT ALLOW MEDIUM REMOVAL"},
                      {kReadCapacity10, "READ CAPACITY(10)"},
                      {0x28, "READ(10)"},
                      {0x2A, "WRITE(10)"},
                      {0x2E, "WRITE AND VERIFY(10)"},
                      {0x2F, "VERIFY(10)"},
                      {0x35, "SYNCHRONIZE CACHE(10)"},
                      {0x3B, "WRITE BUFFER"},
                      {0x3C, "READ BUFFER"},
                      {0x41, "WRITE SAME(10)"},
                      {0x42, "UNMAP"},
                      {0x4D, "LOG SENSE"},
                      {0x55, "MODE SELECT(10)"},
                      {0x5A, "MODE SENSE(10)"},
                      {0x5E, "PERSISTENT RESERVE IN"},
                      {0x5F, "PERSISTENT RESERVE OUT"},
                      {0x83, "EXTENDED COPY"},
                      {0x88, "READ(16)"},
                      {0x89, "COMPARE AND WRITE"},
                      {0x8A, "WRITE(16)"},
                      {0x8F, "VERIFY(16)"},
                      {0x91, "SYNCHRONIZE CACHE(16)"},
                      {0x93, "WRITE SAME(16)"},
                      {kReadCapacity16, "READ CAPACITY(16)"},
                      {0x9E12, "GET LBA STATUS"},
                      {0xA0, "REPORT LUNS"},
                      {0xA30A, "REPORT TARGET PORT GROUPS"},
                      {0xA30C, "REPORT SUPPORTED OPERATION CODES"},
                      {0xA8, "READ(12)"},
                      {0xAA, "WRITE(12)"}};

const Names kStatuses{{0x00, "ok"},         {0x02, "check condition"},      {0x04, "condition met"},
                      {0x08, "busy"},       {0x18, "reservation conflict"}, {0x28, "task set full"},
                      {0x30, "ACA active"}, {0x40, "task aborted"}};

const Names kSenseKeys{{0, "no sense"},       {1, "recovered error"},  {2, "not ready"},
                       {3, "medium error"},   {4, "hardware error"},   {5, "illegal request"},
                       {6, "unit attention"}, {7, "data protect"},     {8, "blank check"},
                       {10, "copy aborted"},  {11, "aborted command"}, {13, "volume overflow"},
                       {14, "miscompare"}};

// ASC, then ASCQ.
const Names kSenseCodes{{0x0401, "becoming ready"},
                        {0x0C00, "write error"},
                        {0x1100, "unrecovered read error"},
                        {0x2000, "invalid opcode"},
                        {0x2100, "block address out of range"},
                        {0x2400, "invalid field in CDB"},
                        {0x2500, "LUN not supported"},
                        {0x2600, "invalid parameter"},
                        {0x2700, "write protected"},
                        {0x2900, "power on or reset"},
                        {0x2903, "device reset"},
                        {0x3A00, "no medium"},
                        {0x3F0E, "LUNs have changed"}};

std::uint64_t number(Bytes bytes, std::uint32_t at, std::uint32_t count) {
  return static_cast<std::uint64_t>(protocol::read_bits(bytes, 8 * at, 8 * count));
}

std::string named(const Names& names, std::uint64_t value, std::string_view what) {
  const auto found = names.find(static_cast<unsigned>(value));
  return found != names.end() ? std::string(found->second) : fmt::format("{} {:#04x}", what, value);
}

std::uint64_t code_of(Bytes cdb) {
  const std::uint64_t opcode = number(cdb, 0, 1);
  return opcode == 0x9E || opcode == 0xA3 ? opcode << 8 | (number(cdb, 1, 1) & 0x1F) : opcode;
}

}  // namespace

std::string command_name(Bytes cdb) { return named(kCommands, code_of(cdb), "opcode"); }

std::string status_name(std::uint8_t status, Bytes sense) {
  ScsiCommand command;
  take_status(command, status, sense);
  std::string text = named(kStatuses, status, "status");
  if (command.sense_key) {
    text += fmt::format(
        ": {}, {}", named(kSenseKeys, *command.sense_key, "key"),
        named(kSenseCodes, command.asc.value_or(0) << 8 | command.ascq.value_or(0), "code"));
  }
  return text;
}

void take_cdb(ScsiCommand& command, Bytes cdb) {
  command.cdb.assign(cdb.begin(), cdb.end());
  const auto blocks_at = [&](std::uint32_t lba_bytes, std::uint32_t count_at,
                             std::uint32_t count_bytes) {
    command.lba = number(cdb, 2, lba_bytes);
    command.blocks = number(cdb, count_at, count_bytes);
  };
  switch (code_of(cdb)) {
    case 0x08:
    case 0x0A:
      command.lba = number(cdb, 1, 3) & 0x1FFFFF;
      // Here alone, none means 256.
      command.blocks = (number(cdb, 4, 1) + 255) % 256 + 1;
      break;
    case 0x28:
    case 0x2A:
    case 0x2E:
    case 0x2F:
    case 0x35:
    case 0x41:
      return blocks_at(4, 7, 2);
    case 0xA8:
    case 0xAA:
      return blocks_at(4, 6, 4);
    case 0x88:
    case 0x8A:
    case 0x8F:
    case 0x91:
    case 0x93:
      return blocks_at(8, 10, 4);
    case 0x89:
      return blocks_at(8, 13, 1);
    default:
      break;
  }
}

void take_status(ScsiCommand& command, std::uint8_t status, Bytes sense) {
  command.status = status;
  const std::uint64_t format = number(sense, 0, 1) & 0x7E;
  const bool is_fixed = format == 0x70;
  if (!is_fixed && format != 0x72) return;
  command.sense_key = number(sense, is_fixed ? 2 : 1, 1) & 0xF;
  command.asc = number(sense, is_fixed ? 12 : 2, 1);
  command.ascq = number(sense, is_fixed ? 13 : 3, 1);
}

std::string detail_of(const ScsiCommand& command) {
  std::string text = fmt::format("lun {}", command.lun);
  if (command.lba)
    text += fmt::format(" lba {} blocks {}", *command.lba, command.blocks.value_or(0));
  const Bytes data = command.data;
  const std::uint64_t code = code_of(command.cdb);
  if (code == kInquiry && (number(command.cdb, 1, 1) & 1) != 0) {
    text += fmt::format(" page {:#04x}", number(command.cdb, 2, 1));
  } else if (code == kInquiry && data.size() >= 32) {
    const std::string names(&data[8], data.data() + 32);
    const std::string_view product = std::string_view(names.c_str() + 8);
    text += fmt::format(" '{}' '{}'", trim(names.substr(0, 8).c_str()), trim(product));
  } else if (const std::uint32_t wide = code == kReadCapacity16 ? 8 : 4;
             (code == kReadCapacity10 || code == kReadCapacity16) && data.size() >= wide + 4) {
    text += fmt::format(" has {} blocks of {}", number(data, 0, wide) + 1, number(data, wide, 4));
  }
  return text;
}

}  // namespace ibscope::analysis::scsi
