#include "analysis/row.hpp"

#include <fmt/core.h>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

using protocol::Header;
using protocol::RowField;

constexpr std::size_t kSavedCommentBytes = 256;
constexpr std::size_t kMostListedRetries = 16;

std::optional<std::string> unless_empty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

std::optional<std::uint64_t> scsi_number(const ScsiCommand& command, RowField field) {
  using enum RowField;
  switch (field) {
    case kScsiLun:
      return command.lun;
    case kScsiOpcode:
      return command.cdb.empty() ? std::nullopt : std::optional<std::uint64_t>(command.cdb[0]);
    case kScsiLba:
      return command.lba;
    case kScsiBlocks:
      return command.blocks;
    case kScsiStatus:
      return command.status;
    case kScsiSenseKey:
      return command.sense_key;
    case kScsiAsc:
      return command.asc;
    case kScsiAscq:
      return command.ascq;
    case kScsiResidual:
      return command.residual;
    default:
      return std::nullopt;
  }
}

// Recursion ends where the parser's limit of nesting does.
void replace_in(trigger::Node& node, const trigger::Node& old,
                const trigger::Node& with) {  // NOLINT(misc-no-recursion)
  if (node.same_as(old)) {
    node = with;
    return;
  }
  for (trigger::Node& child : node.children) replace_in(child, old, with);
}

}  // namespace

trigger::Expression for_rows(trigger::Expression expression) {
  using trigger::Expression;
  for (const char* name : {"nak", "rnr"})
    replace_in(expression.root, Expression::parse(name).root,
               Expression::parse(fmt::format("{0} or row.{0}s > 0", name)).root);
  return expression;
}

void SavedPacket::save(const protocol::Subject& subject, bool keeps_bytes) {
  record_ = subject.record;
  record_.bytes = {};
  record_.codes = {};
  if (subject.comment != comment_) comment_ = subject.comment.substr(0, kSavedCommentBytes);
  frame_ = subject.frame;
  first_frame_ns_ = subject.first_frame_ns;
  previous_frame_ns_ = subject.previous_frame_ns;
  const Bytes all = keeps_bytes ? subject.record.bytes : Bytes();
  const Bytes kept =
      all.first(std::min(all.size(), subject.layout.offset(Header::kPayload) + kPayloadBytes));
  bytes_.assign(kept.begin(), kept.end());
}

void SavedPacket::take_bytes(const SavedPacket& other) {
  const std::uint64_t time_ns = record_.time_ns;
  record_ = other.record_;
  record_.time_ns = time_ns;
  bytes_ = other.bytes_;
}

bool SavedPacket::show(const std::function<bool(protocol::Subject&)>& visit, Bytes mad) const {
  Record record = record_;
  record.bytes = bytes_;
  std::vector<std::uint8_t> joined;
  if (!mad.empty()) {
    joined.assign(bytes_.begin(),
                  bytes_.begin() + protocol::Layout(record).offset(Header::kPayload));
    joined.insert(joined.end(), mad.begin(), mad.end());
    record.bytes = joined;
  }
  protocol::Subject subject(record);
  subject.frame = frame_;
  subject.first_frame_ns = first_frame_ns_;
  subject.previous_frame_ns = previous_frame_ns_;
  subject.comment = comment_;
  return visit(subject);
}

// The answer lies in front, so that the packet's payload still ends with the bytes.
bool SavedPacket::show(const std::function<bool(protocol::Subject&)>& visit,
                       const SavedAnswer& answer) const {
  return show([&](protocol::Subject& subject) {
    std::vector<std::uint8_t> joined = answer.bytes;
    joined.insert(joined.end(), bytes_.begin(), bytes_.end());
    subject.layout.put_in_front(answer.header, joined);
    return visit(subject);
  });
}

std::optional<std::uint64_t> Row::number(RowField field) const {
  using enum RowField;
  switch (field) {
    case kComplete:
      return complete;
    case kConnection:
      return connection;
    case kPackets:
      return frames.size();
    case kBytes:
      return bytes;
    case kLatency:
      return latency_ns;
    case kRetries:
      return retry_count;
    case kNaks:
      return naks;
    case kRnrs:
      return rnrs;
    case kSaRecords:
      return sa_records;
    case kSrpTag:
      return srp_tag;
    default:
      return scsi ? scsi_number(*scsi, field) : std::nullopt;
  }
}

std::optional<std::string> Row::text(RowField field) const {
  using enum RowField;
  switch (field) {
    case kOperation:
      return operation;
    case kStatus:
      return status;
    case kSrc:
      return src.text();
    case kDst:
      return dst.text();
    case kFrames:
      return frames.text();
    case kRetryFrames: {
      FrameList list;
      for (const Retry& retry : retries) list.add(retry.frame);
      return unless_empty(list.text());
    }
    case kDetail:
      return unless_empty(detail);
    case kDecoded:
      return unless_empty(decoded);
    case kSummary:
      return summary();
    case kScsiCdb:
      return scsi ? unless_empty(to_hex(scsi->cdb)) : std::nullopt;
    case kScsiData:
      return scsi ? unless_empty(to_hex(scsi->data)) : std::nullopt;
    default:
      return std::nullopt;
  }
}

bool Row::any_view(const std::function<bool(const protocol::Subject&)>& visit) const {
  const auto as_row = [&](protocol::Subject& subject) {
    subject.row = this;
    return visit(subject);
  };
  if (!answers.empty())
    return std::ranges::any_of(answers, [&](const auto& one) { return first.show(as_row, one); });
  if (mads.empty()) return first.show(as_row);
  return std::ranges::any_of(mads, [&](Bytes mad) { return first.show(as_row, mad); });
}

bool Row::repeats(const protocol::Field& field) const {
  return !field.places.empty() ||
         (field.operand.source == protocol::Source::kHeader &&
          std::ranges::count(answers, field.operand.header, &SavedAnswer::header) != 0);
}

bool Row::matches(const trigger::Expression& expression) const {
  return any_view(
      [&expression](const protocol::Subject& view) { return expression.matches(view); });
}

void Row::add_retry(const Retry& retry) {
  ++retry_count;
  if (retries.size() < kMostListedRetries) retries.push_back(retry);
}

void Row::append_summary(TextBuffer& text, const fabric::LidNames* names) const {
  const auto add_end = [&](const Endpoint& end) {
    end.append_to(text);
    if (names != nullptr && end.address.type == Address::Type::kLid)
      text.add(names->note(end.address.low));
  };
  text.add(operation);
  if (src != Endpoint() || dst != Endpoint()) {
    text.add("  ");
    add_end(src);
    text.add(" > ");
    add_end(dst);
  }
  if (bytes) text.add("  ", *bytes, " B");
  if (!detail.empty()) text.add("  ", detail);
  if (!decoded.empty()) text.add("  ", decoded);
  complete ? text.add("  ", status) : text.add("  INCOMPLETE: ", status);
  if (latency_ns) append_time(text.add(" in "), *latency_ns);
  if (!retries.empty()) text.add("; ", retry_text());
}

std::string Row::summary(const fabric::LidNames* names) const {
  TextBuffer text;
  append_summary(text, names);
  return text.str();
}

std::string Row::retry_text() const {
  std::string text;
  for (const Retry& retry : retries) {
    text += fmt::format("; retry at frame {} after {}", retry.frame,
                        name_in(Retry::kCauseNames, retry.cause));
    if (retry.cause_frame != 0) text += fmt::format(" {}", retry.cause_frame);
  }
  if (retry_count > retries.size())
    text += fmt::format("; {} more retries", retry_count - retries.size());
  return text.erase(0, 2);
}

}  // namespace ibscope::analysis
