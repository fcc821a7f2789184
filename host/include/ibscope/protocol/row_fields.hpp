#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ibscope::protocol {

// What the levels above packets add to the table of fields. docs/guide/decoding.md describes them.
enum class RowField : std::uint8_t {
  kOperation,
  kStatus,
  kComplete,
  kSrc,
  kDst,
  kConnection,
  kFrames,
  kPackets,
  kBytes,
  kLatency,
  kRetries,
  kRetryFrames,
  kNaks,
  kRnrs,
  kDetail,
  kDecoded,
  kSummary,
  kSaRecords,
  kSrpTag,
  kScsiLun,
  kScsiOpcode,
  kScsiLba,
  kScsiBlocks,
  kScsiStatus,
  kScsiSenseKey,
  kScsiAsc,
  kScsiAscq,
  kScsiResidual,
  kScsiCdb,
  kScsiData
};

// Each gives nothing for a field that the row lacks.
class RowFields {
 public:
  virtual ~RowFields() = default;
  [[nodiscard]] virtual std::optional<std::uint64_t> number(RowField field) const = 0;
  [[nodiscard]] virtual std::optional<std::string> text(RowField field) const = 0;
};

}  // namespace ibscope::protocol
