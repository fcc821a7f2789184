#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/frame_list.hpp"
#include "analysis/packet.hpp"
#include "fabric/lid_names.hpp"
#include "ibscope/trigger/expression.hpp"

namespace ibscope::analysis {

enum class Level : std::uint8_t { kPacket, kTransport, kMad, kSa, kSrp, kScsi };
inline constexpr std::array<std::string_view, 6> kLevelNames{"packet", "transport", "mad",
                                                             "sa",     "srp",       "scsi"};

using Levels = std::uint32_t;
constexpr Levels level_bit(Level level) { return 1U << static_cast<unsigned>(level); }
// Those that need the transport's messages.
inline constexpr Levels kTransportLevels =
    level_bit(Level::kTransport) | level_bit(Level::kSrp) | level_bit(Level::kScsi);

// A row that is still open with so many behind it loses its place, and comes when it closes.
inline constexpr std::size_t kMostWaitingRows = 40'000;
inline constexpr std::size_t kMostWaitingBytes = 16 << 20;

// The header of a frame that answers another, where that is all of its fields.
struct SavedAnswer {
  protocol::Header header;
  std::vector<std::uint8_t> bytes;
};

// A packet's headers and the start of its payload, kept after the reader has moved on.
class SavedPacket {
 public:
  static constexpr std::size_t kPayloadBytes = 256;

  SavedPacket() = default;
  explicit SavedPacket(const protocol::Subject& subject) { save(subject, true); }

  void save(const protocol::Subject& subject, bool keeps_bytes);
  // Takes the bytes of `other`, and stays where it is in the trace.
  void take_bytes(const SavedPacket& other);
  // Shows it to `visit`. A `mad` that is not empty takes the place of its own.
  bool show(const std::function<bool(protocol::Subject&)>& visit, Bytes mad = {}) const;
  // Shows it with the fields of an answer too.
  bool show(const std::function<bool(protocol::Subject&)>& visit, const SavedAnswer& answer) const;

  void add_errors(std::uint8_t errors) { record_.errors |= errors; }

  [[nodiscard]] const protocol::Description* description() const { return record_.description; }
  [[nodiscard]] std::uint64_t frame() const { return frame_; }
  [[nodiscard]] std::uint64_t time_ns() const { return record_.time_ns; }
  [[nodiscard]] std::int64_t relative_ns() const {
    return static_cast<std::int64_t>(time_ns() - first_frame_ns_);
  }
  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] std::uint8_t card() const { return record_.card; }
  [[nodiscard]] std::uint8_t dir() const { return record_.dir; }
  [[nodiscard]] hw::Protocol protocol() const { return record_.transport(); }

 private:
  Record record_;
  std::vector<std::uint8_t> bytes_;
  std::string comment_;
  std::uint64_t frame_ = 0;
  std::uint64_t first_frame_ns_ = 0;
  std::uint64_t previous_frame_ns_ = 0;
};

struct Retry {
  enum class Cause : std::uint8_t { kTimeOut, kNak, kRnr, kLostResponse, kDuplicate };
  static constexpr std::array<std::string_view, 5> kCauseNames{"time-out", "NAK", "RNR NAK",
                                                               "lost response", "duplicate"};

  std::uint64_t frame = 0;
  Cause cause = Cause::kTimeOut;
  std::uint64_t cause_frame = 0;  // 0 for a time-out or a duplicate
  std::uint64_t time_ns = 0;
};

struct ScsiCommand {
  std::uint64_t lun = 0;
  std::vector<std::uint8_t> cdb;
  std::vector<std::uint8_t> data;  // Its first bytes
  std::optional<std::uint64_t> lba, blocks, status, sense_key, asc, ascq, residual;
};

// One line of a level above packets.
struct Row final : protocol::RowFields {
  static constexpr std::string_view kOk = "ok";

  [[nodiscard]] std::optional<std::uint64_t> number(protocol::RowField field) const override;
  [[nodiscard]] std::optional<std::string> text(protocol::RowField field) const override;

  // The row as fields see it: its first packet, with each of `mads` or `answers` in turn, until
  // `visit` gives true.
  bool any_view(const std::function<bool(const protocol::Subject&)>& visit) const;
  // Whether each view may have another value of the field.
  [[nodiscard]] bool repeats(const protocol::Field& field) const;
  [[nodiscard]] bool matches(const trigger::Expression& expression) const;

  void add_retry(const Retry& retry);
  void leave_incomplete(std::string_view why) {
    status = why;
    complete = false;
  }
  void answered_at(std::uint64_t time_ns) {
    latency_ns = time_ns - std::min(time_ns, first.time_ns());
  }
  void append_summary(TextBuffer& text, const fabric::LidNames* names = nullptr) const;
  [[nodiscard]] std::string summary(const fabric::LidNames* names = nullptr) const;
  [[nodiscard]] std::string retry_text() const;
  // Of the parts that can be large.
  [[nodiscard]] std::size_t large_bytes() const {
    constexpr std::size_t kUsualAnswerBytes = 128;
    return mads.size() * protocol::kMadPacketBytes + answers.size() * kUsualAnswerBytes +
           frames.size() + decoded.size();
  }

  Level level = Level::kTransport;
  std::uint64_t place = 0;  // Among the rows of its level
  SavedPacket first;
  FrameList frames;
  Endpoint src, dst;
  std::string operation;
  std::string status{kOk};
  bool complete = true;  // Whether the trace has all of it, whatever the outcome
  std::optional<std::uint64_t> connection, bytes, latency_ns, sa_records, srp_tag;
  std::uint64_t retry_count = 0;
  std::uint64_t naks = 0;
  std::uint64_t rnrs = 0;
  std::vector<Retry> retries;  // The first ones
  std::string detail;
  std::string decoded;
  // The answer to a MAD, each message of a CM exchange, or each record of an SA table as a MAD.
  std::vector<std::vector<std::uint8_t>> mads;
  std::vector<SavedAnswer> answers;
  std::shared_ptr<ScsiCommand> scsi;
};

// A row's fields are those of its first packet. In the result, `nak` and `rnr` ask about all of
// them.
trigger::Expression for_rows(trigger::Expression expression);

}  // namespace ibscope::analysis
