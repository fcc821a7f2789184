#include <algorithm>

#include "analysis/index/index.hpp"
#include "analysis/packet_text.hpp"
#include "ibscope/protocol/crc.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::uint64_t kEntriesInABlock = 256;
constexpr std::uint64_t kBytesInABlock = 128 << 10;

bool reads_errors(const std::optional<trigger::Expression>& expression) {
  return expression && expression->root.reads(protocol::Source::kError);
}

Choice with_named_kinds_shown(Choice choice) {
  if (!choice.filter) return choice;
  choice.hidden &= ~choice.filter->named_kinds;
  choice.filter->root.for_each_leaf([&choice](const trigger::Node& leaf) {
    if (leaf.test.operand.source == protocol::Source::kHeader &&
        leaf.test.operand.header == protocol::Header::kLink)
      choice.hidden &= ~protocol::kind_bit(Kind::kLinkPacket);
  });
  return choice;
}

// A pass may have skipped the reader's checks, and must yet count the same lines as a later read.
bool is_damaged(const Record& record) {
  return record.errors != 0 ||
         (record.kind == Kind::kLinkPacket && record.bytes.size() == record.original_length &&
          protocol::check_packet(record) != 0);
}

}  // namespace

PacketIndex::PacketIndex(const Snapshot& snapshot, Choice choice)
    : snapshot_(snapshot),
      choice_(with_named_kinds_shown(std::move(choice))),
      scan_(snapshot,
            [this](trace::Reader& reader, const auto& goes_on) { return build(reader, goes_on); }) {
}

bool PacketIndex::pass(const trace::Entry& entry, Cursor& cursor) const {
  const Record& record = entry.record;
  cursor.spot.raise_to({cursor.spot.key + 1, entry.frame,
                        record.time_ns - std::min(record.time_ns, snapshot_.origin_ns())});
  if (record.is_packet()) cursor.previous_frame_ns = record.time_ns;
  if ((choice_.hidden & protocol::kind_bit(record.kind)) != 0 && !record.trigger &&
      !is_damaged(record))
    return false;
  // An error between packets is listed under the frame before it.
  return !choice_.frames ||
         (std::ranges::binary_search(*choice_.frames, cursor.spot.frame) &&
          (record.is_packet() || record.errors != 0 || record.kind == Kind::kGap));
}

template <typename Visitor>
void PacketIndex::offer(const trace::Entry& entry, Cursor& cursor, Visitor visit) const {
  const Record& record = entry.record;
  const std::uint64_t previous_frame_ns = cursor.previous_frame_ns;
  if (!pass(entry, cursor)) return;
  protocol::Subject subject(record);
  subject.frame = entry.frame;
  subject.first_frame_ns = snapshot_.origin_ns();
  subject.previous_frame_ns = previous_frame_ns;
  const auto changed = choice_.markers.find(entry.frame);
  subject.comment = changed != choice_.markers.end() ? changed->second : entry.comment;
  const PacketFields packet(subject, choice_.assignments);
  // A gap may hide what the filter asks for.
  if (choice_.filter && record.kind != Kind::kGap && !choice_.filter->matches(packet.subject))
    return;
  if (!choice_.wanted || choice_.wanted->matches(packet.subject)) visit(packet.subject);
}

Outcome PacketIndex::build(trace::Reader& reader, const std::function<bool()>& goes_on) {
  if (!reads_errors(choice_.filter) && !reads_errors(choice_.wanted)) reader.skip_checks();
  Cursor cursor{.previous_frame_ns = snapshot_.origin_ns()};
  Block block{reader.place(), cursor};
  const auto end_block = [&] {
    const std::scoped_lock lock(mutex_);
    if (block.items != 0) blocks_.push_back(block);
    block = {reader.place(), cursor, block.items_before + block.items};
  };
  const auto count = [&] {
    ++block.items;
    block.last_item = cursor.spot;
  };
  Outcome outcome;
  try {
    for (const trace::Entry* entry = nullptr; goes_on() && (entry = reader.next()) != nullptr;) {
      if (choice_.filter || choice_.wanted) {
        offer(*entry, cursor, [&count](const protocol::Subject&) { count(); });
      } else if (pass(*entry, cursor)) {
        count();
      }
      if (cursor.spot.key - block.start.spot.key == kEntriesInABlock ||
          reader.file().offset() - block.place.offset >= kBytesInABlock)
        end_block();
    }
  } catch (const trace::DamagedFile& error) {
    outcome.damage = error.what();
  }
  end_block();
  return outcome;
}

std::uint64_t PacketIndex::size() const {
  const std::scoped_lock lock(mutex_);
  return blocks_.empty() ? 0 : blocks_.back().items_before + blocks_.back().items;
}

std::optional<PacketIndex::Block> PacketIndex::block_with(std::uint64_t position) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::partition_point(blocks_, [position](const Block& block) {
    return block.items_before + block.items <= position;
  });
  return found == blocks_.end() ? std::nullopt : std::optional(*found);
}

void PacketIndex::read(std::uint64_t position, const Visit& visit) const {
  trace::Reader reader(snapshot_.open());
  bool wants_more = true;
  while (const auto block = wants_more ? block_with(position) : std::nullopt) {
    reader.seek(block->place);
    Cursor cursor = block->start;
    for (std::uint64_t at = block->items_before;
         wants_more && at < block->items_before + block->items;) {
      const trace::Entry* const entry = reader.next();
      if (entry == nullptr) reader.file().fail("the file has been changed; open it again");
      offer(*entry, cursor, [&](const protocol::Subject& subject) {
        if (at++ >= position) wants_more = visit(subject, *entry, cursor.spot);
      });
    }
    position = block->items_before + block->items;
  }
}

std::uint64_t PacketIndex::locate(std::uint64_t Spot::*member, std::uint64_t value) const {
  std::uint64_t position = 0;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::partition_point(
        blocks_, [&](const Block& block) { return block.last_item.*member < value; });
    if (found == blocks_.end())
      return blocks_.empty() ? 0 : blocks_.back().items_before + blocks_.back().items;
    position = found->items_before;
  }
  read(position, [&](const auto&, const auto&, const Spot& spot) {
    position += spot.*member < value;
    return spot.*member < value;
  });
  return position;
}

Spot PacketIndex::spot_at(std::uint64_t position) const {
  Spot found;
  read(position, [&found](const auto&, const auto&, const Spot& spot) {
    found = spot;
    return false;
  });
  return found;
}

}  // namespace ibscope::analysis
