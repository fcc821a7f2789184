#pragma once

#include <string_view>

#include "analysis/row.hpp"
#include "ibscope/protocol/upli.hpp"

// How a transaction of UPLI ended, as its row's status says.
namespace ibscope::analysis {

enum class UpliOutcome : std::uint8_t { kCompleted, kFailed, kUnknown, kUnfinished };

// Statuses are, or start with, these.
namespace upli_status {
inline constexpr std::string_view kError = "error status";
inline constexpr std::string_view kBadData = "data error";
inline constexpr std::string_view kUnknown = "unknown";
inline constexpr std::string_view kUnknownCommand = "unknown command";
inline constexpr std::string_view kUnknownCode = "unknown status";
inline constexpr std::string_view kNoCode = "unknown status: it has no signal";
inline constexpr std::string_view kUnknownBeats = "unknown beat count";
inline constexpr std::string_view kXOrZ = "X or Z";
}  // namespace upli_status

inline UpliOutcome upli_outcome(const Row& row) {
  if (row.status == Row::kOk) return UpliOutcome::kCompleted;
  if (row.status.starts_with(upli_status::kUnknown) || row.status.starts_with(upli_status::kXOrZ))
    return UpliOutcome::kUnknown;
  // The one other status of a whole transaction is that beats are missing.
  const bool has_failed = row.complete || row.status.starts_with(upli_status::kError) ||
                          row.status == upli_status::kBadData;
  return has_failed ? UpliOutcome::kFailed : UpliOutcome::kUnfinished;
}

inline bool is_failed_transaction(const Row& row) {
  return row.first.carrier() == Carrier::kUpli && upli_outcome(row) == UpliOutcome::kFailed;
}

// For what counts frames, not rows: a beat with a status other than 0, or with bad data.
inline bool is_unsuccessful_beat(const Record& record) {
  if (record.carrier != Carrier::kUpli || record.kind != Kind::kDataPacket) return false;
  const upli::Frame frame(record.bytes);
  return frame.get(upli::kStatus).value_or(0) != 0 || frame.get(upli::kDataError) == 1U;
}

}  // namespace ibscope::analysis
