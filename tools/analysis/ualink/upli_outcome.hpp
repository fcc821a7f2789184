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

}  // namespace ibscope::analysis
