#include <fmt/format.h>

#include <new>

#include "analysis/index/index.hpp"
#include "analysis/management/mad_text.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::uint64_t kNone = UINT64_MAX;
constexpr std::array kTextNames{"operation", "src",    "dst",    "detail",
                                "decoded",   "status", "frames", "retry_text"};

}  // namespace

struct RowIndex::Head {
  Spot highest;
  std::uint64_t highest_last_frame;  // Of this row and all before it
  std::uint64_t last_frame;
  std::uint64_t frame, time_ns, bytes, latency_ns, connection, packets;
  std::uint64_t text_at;
  std::uint32_t text_bytes;
  std::uint16_t retries;
  std::uint8_t dir;
  std::uint8_t card;
  bool complete;
};

RowIndex::RowIndex(const Snapshot& snapshot, Choice choice)
    : choice_(std::move(choice)),
      origin_ns_(snapshot.origin_ns()),
      scan_(snapshot, [this](trace::Reader& reader, const auto& goes_on) {
        return analyse(reader,
                       {.levels = level_bit(choice_.level),
                        .assignments = choice_.assignments,
                        .goes_on = goes_on},
                       *this);
      }) {}

void RowIndex::row(const Row& row) {
  if ((choice_.filter && !row.matches(*choice_.filter)) ||
      (choice_.wanted && !row.matches(*choice_.wanted)))
    return;
  std::string text = fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}", row.operation, row.src.text(),
                                 row.dst.text(), printable(row.detail), printable(row.decoded),
                                 row.status, row.frames.text(kMostRuns), row.retry_text());
  std::size_t records = 0;
  if (row.sa_records.value_or(0) != 0) {
    row.any_view([&](const protocol::Subject& record) {
      text += '\t' + printable(mad_highlights(record));
      return ++records == kMostRecords;
    });
  }
  const std::uint64_t time_ns = row.first.time_ns() - std::min(row.first.time_ns(), origin_ns_);
  const std::vector<std::uint64_t> frames = row.frames.numbers();
  const std::uint64_t last_frame = frames.empty() ? 0 : frames.back();
  const std::scoped_lock lock(mutex_);
  highest_last_frame_ = std::max(highest_last_frame_, last_frame);
  highest_.raise_to({row.first.frame(), row.first.frame(), time_ns});
  const std::uint64_t text_at = texts_.size();
  copy_bytes(bytes_of_text(text), texts_.append(text.size()));
  new (heads_.append(sizeof(Head)))
      Head{highest_,
           highest_last_frame_,
           last_frame,
           row.first.frame(),
           time_ns,
           row.bytes.value_or(kNone),
           row.latency_ns.value_or(kNone),
           row.connection.value_or(kNone),
           row.frames.size(),
           text_at,
           static_cast<std::uint32_t>(text.size()),
           static_cast<std::uint16_t>(std::min<std::uint64_t>(row.retry_count, UINT16_MAX)),
           row.first.dir(),
           row.first.card(),
           row.complete};
}

std::span<const RowIndex::Head> RowIndex::heads() const {
  return {reinterpret_cast<const Head*>(heads_.data()), heads_.size() / sizeof(Head)};
}

std::uint64_t RowIndex::size() const {
  const std::scoped_lock lock(mutex_);
  return heads().size();
}

std::uint64_t RowIndex::locate(std::uint64_t Spot::*member, std::uint64_t value) const {
  const std::scoped_lock lock(mutex_);
  const std::span all = heads();
  return std::ranges::partition_point(
             all, [&](const Head& head) { return head.highest.*member < value; }) -
         all.begin();
}

Spot RowIndex::spot_at(std::uint64_t position) const {
  const std::scoped_lock lock(mutex_);
  return heads()[position].highest;
}

std::vector<std::string_view> RowIndex::texts_of(const Head& head) const {
  return split({reinterpret_cast<const char*>(texts_.data() + head.text_at), head.text_bytes},
               '\t');
}

// Rows overlap, and one ACK may belong to several. Its last is the one that the ACK names.
std::optional<std::uint64_t> RowIndex::position_holding(std::uint64_t frame) const {
  constexpr std::size_t kFramesText = 6;
  const auto has_frame = [frame](std::string_view run) {
    const auto ends = split(run, '-');
    return run != "..." && parse_number(ends.front()) <= frame &&
           frame <= parse_number(ends.back());
  };
  const std::scoped_lock lock(mutex_);
  const std::span all = heads();
  const auto first = std::ranges::partition_point(
      all, [frame](const Head& head) { return head.highest_last_frame < frame; });
  for (auto head = std::ranges::partition_point(
           all, [frame](const Head& one) { return one.highest.frame <= frame; });
       head > first;) {
    if ((--head)->last_frame >= frame &&
        std::ranges::any_of(split(texts_of(*head)[kFramesText], ','), has_frame))
      return head - all.begin();
  }
  return std::nullopt;
}

Json RowIndex::item_at(std::uint64_t position) const {
  const std::scoped_lock lock(mutex_);
  const Head& head = heads()[position];
  const auto unless_none = [](std::uint64_t value) {
    return value == kNone ? Json() : Json(value);
  };
  Json item{{"type", "row"},
            {"key", head.highest.key},
            {"frame", head.frame},
            {"time_ns", head.time_ns},
            {"dir", head.dir},
            {"card", head.card},
            {"complete", head.complete},
            {"bytes", unless_none(head.bytes)},
            {"latency_ns", unless_none(head.latency_ns)},
            {"connection", unless_none(head.connection)},
            {"packets", head.packets},
            {"retries", head.retries}};
  const auto texts = texts_of(head);
  for (std::size_t i = 0; i < kTextNames.size(); ++i) item[kTextNames[i]] = texts[i];
  item["records"] = std::vector(texts.begin() + kTextNames.size(), texts.end());
  return item;
}

}  // namespace ibscope::analysis
