#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "blocks.hpp"
#include "comments.hpp"
#include "ibscope/prefetch.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/parts.hpp"
#include "interface.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kMostInterfaces = 1 << 16;

// Each block's length says where the next is, so without this the processor would wait for each.
[[gnu::always_inline]] inline void prefetch_beyond(Bytes block) {
  constexpr std::size_t kAhead = 1024;
  prefetch(block.data() + block.size() + kAhead, 4 * kCacheLine);
}

class Pcapng : public Reader::Container {
 public:
  Pcapng(InputFile& file, Links links, Metadata& metadata)
      : Container(file, links, metadata), reads_all_(links == Links::kAll) {}

  [[gnu::flatten]] bool next(Entry& entry) override {
    while (advance()) {
      const Block block = next_block(file_, order_);
      take(block.whole.size(), "a block");
      prefetch_beyond(block.whole);
      if (block.type == pcapng::kSection) start_section();
      if (read_block(block.type, block.body, entry)) return true;
    }
    if (!interfaces_.empty() && frames_ == 0 && !has_known_link_)
      require_known(interfaces_.front().link_type);
    return false;
  }

  void read_head() override {
    for (Entry none; advance();) {
      const Block block = next_block(file_, order_);
      if (!is_of_head(block)) return;
      take(block.whole.size(), "a block");
      if (block.type == pcapng::kSection) start_section();
      read_block(block.type, block.body, none);
    }
  }

  Reader::Place place() override {
    if (!saved_ || saved_->interfaces.size() != interfaces_.size() || saved_->ours != ours_)
      saved_ = std::make_shared<Section>(Section{order_, interfaces_, ours_});
    Reader::Place place = Container::place();
    place.section = saved_;
    place.cards_with_gap_given = cards_with_gap_given_;
    return place;
  }

  void seek(const Reader::Place& place) override {
    Container::seek(place);
    saved_ = std::static_pointer_cast<const Section>(place.section);
    order_ = saved_->order;
    interfaces_ = saved_->interfaces;
    has_known_link_ = std::ranges::any_of(
        interfaces_, [this](const Interface& one) { return is_known(one.link_type); });
    counted_drops_.assign(interfaces_.size(), 0);
    for (const Interface& one : interfaces_) {
      take_description(one);
      take_card(one);
    }
    ours_ = saved_->ours;
    cards_with_gap_given_ = place.cards_with_gap_given;
    note_.reset();
  }

 private:
  struct Section {
    ByteOrder order;
    std::vector<Interface> interfaces;
    bool ours = false;
  };

  static bool is_of_head(const Block& block) {
    if (block.type != local::kBlockType)
      return block.type == pcapng::kSection || block.type == pcapng::kInterface;
    if (block.body.size() < local::kPrefixBytes) return true;
    const auto part = load_little<std::uint16_t>(&block.body[4]);
    return part != local::kEvent && part != local::kRestatedEvent;
  }

  // The fields of one description would be read from the frames of the other.
  void take_description(const Interface& from) {
    if (from.description == nullptr) return;
    if (metadata_.description != nullptr && metadata_.description != from.description)
      file_.fail("it joins recordings whose own fields differ; read them apart");
    metadata_.description = from.description;
  }

  void take_card(const Interface& from) {
    if (!from.card) return;
    if (!reads_all_ && from.card != 0)
      file_.fail("it has the links of several cards; take one out with 'ibscope export --card N'");
    if (metadata_.cards.size() <= *from.card) metadata_.cards.resize(*from.card + 1);
    if (Card& card = metadata_.cards[*from.card]; card.link_type == 0)
      card = {from.card_name, from.link_type};
  }

  // A program may start a trace before it knows the protocol, which then has a later interface.
  [[nodiscard]] hw::Protocol protocol_of_link(std::uint8_t card) const {
    constexpr std::size_t kMostOfARecording = 8 + kMostCards;
    for (const Interface& one :
         std::span(interfaces_).first(std::min(interfaces_.size(), kMostOfARecording))) {
      const protocol::FrontEnd* const owner = protocol::front_end_with_link_type(one.link_type);
      if (one.card.value_or(0) == card && owner != nullptr && owner->has_line_code())
        return owner->protocol;
    }
    return {};
  }

  void start_section() {
    saved_.reset();
    interfaces_.clear();
    counted_drops_.clear();
    has_known_link_ = false;
    // A summary from here on says nothing of the sections before.
    metadata_.omitted = omitted::settled(metadata_.omitted);
    note_.reset();
    ours_ = false;
  }

  bool read_block(std::uint32_t type, Bytes body, Entry& entry) {
    switch (type) {
      case pcapng::kSection:
        read_section(require(body, pcapng::kSectionFieldBytes));
        return false;
      case pcapng::kInterface:
        read_interface(require(body, 8));
        return false;
      case pcapng::kEnhancedPacket:
        return read_packet(order_.u32(require(body, pcapng::kPacketFieldBytes), 0), 0, body, entry);
      case pcapng::kObsoletePacket: {
        // All ones say that the drops were not counted.
        const std::uint16_t drops = order_.u16(require(body, pcapng::kPacketFieldBytes), 2);
        return read_packet(order_.u16(body, 0), drops == UINT16_MAX ? 0 : drops, body, entry);
      }
      case pcapng::kSimplePacket: {
        const std::uint32_t length = order_.u32(require(body, 4), 0);
        const std::size_t size =
            std::min<std::size_t>({length, body.size() - 4, interface(0).snapshot_bytes});
        return read_frame(frame_on(interface(0), body.subspan(4, size), length), entry);
      }
      case pcapng::kStatistics:
        read_statistics(require(body, pcapng::kStatisticsFieldBytes));
        return false;
      case local::kBlockType:
        if (!read_local(body, entry.record)) return false;
        if (!interfaces_.empty()) entry.link_type = interfaces_.front().link_type;
        if (!metadata_.cards.empty())
          entry.link_type = metadata_.cards[entry.record.card].link_type;
        if (entry.record.kind == Kind::kLinkState)
          entry.record.protocol = protocol_of_link(entry.record.card);
        return true;
      default:
        frames_ += takes_a_frame_number(type);
        return false;
    }
  }

  Bytes require(Bytes body, std::size_t bytes) const {
    if (body.size() < bytes) {
      file_.fail(fmt::format("a block has {} bytes for contents of {}", body.size(), bytes));
    }
    return body;
  }

  template <typename Visitor>
  void for_each_option(Bytes options, Visitor visit) const {
    trace::for_each_option(file_, order_, options, visit);
  }

  // The file's comment is that of its first section.
  void read_section(Bytes body) {
    if (order_.u16(body, 4) != 1)
      file_.fail(fmt::format("pcapng version {} is unknown", order_.u16(body, 4)));
    if (file_.offset() != 0) return;
    for_each_option(body.subspan(pcapng::kSectionFieldBytes),
                    [this](std::uint16_t code, Bytes value) {
                      if (code == kOptionOwnComments)
                        metadata_.own_comments.assign(value.begin(), value.end());
                      if (code != pcapng::kOptionComment) return;
                      if (!metadata_.comment.empty()) metadata_.comment += '\n';
                      metadata_.comment += text_of(value);
                    });
  }

  [[gnu::noinline]] void read_interface(Bytes body) {
    if (interfaces_.size() == kMostInterfaces) file_.fail("more than 65,536 interfaces");
    const Interface& added = interfaces_.emplace_back(Interface::of(file_, order_, body));
    counted_drops_.push_back(0);
    take_description(added);
    take_card(added);
    has_known_link_ |= is_known(added.link_type);
    const Omitted declared = added.declared.value_or(0);
    metadata_.omitted |= metadata_.summary.empty() ? declared : omitted::settled(declared);
  }

  // Its counters run from the start of the capture, so they include what packets have told of.
  [[gnu::noinline]] void read_statistics(Bytes body) {
    const std::uint32_t index = order_.u32(body, 0);
    if (index >= interfaces_.size() || !is_known(interfaces_[index].link_type)) return;
    std::uint64_t drops = 0;
    for_each_option(
        body.subspan(pcapng::kStatisticsFieldBytes), [&](std::uint16_t code, Bytes value) {
          if ((code == pcapng::kOptionInterfaceDrops || code == pcapng::kOptionSystemDrops) &&
              value.size() == 8 && order_.load<std::uint64_t>(value, 0) != UINT64_MAX)
            drops += order_.load<std::uint64_t>(value, 0);
        });
    if (drops <= counted_drops_[index]) return;
    metadata_.unplaced_loss += drops - counted_drops_[index];
    counted_drops_[index] = drops;
    metadata_.omitted |= omitted::kLoss;
  }

  [[nodiscard]] const Interface& interface(std::uint32_t index) const {
    if (index >= interfaces_.size()) {
      file_.fail(fmt::format("a packet is on interface {}, which is not described", index));
    }
    return interfaces_[index];
  }

  [[nodiscard]] Captured frame_on(const Interface& from, Bytes bytes, std::uint32_t length) const {
    return {.link_type = from.link_type,
            .bytes = bytes,
            .original_length = length,
            .fcs_bytes = from.fcs_bytes,
            .declared = from.declared,
            .may_be_foreign = reads_all_ || has_known_link_,
            .description = from.description};
  }

  bool read_packet(std::uint32_t interface_index, std::uint16_t drops, Bytes body, Entry& entry) {
    const Interface& from = interface(interface_index);
    const std::size_t size = order_.u32(body, 12);
    const std::size_t options_at = pcapng::kPacketFieldBytes + round_up<std::size_t>(size, 4);
    const Bytes bytes = require(body, options_at).subspan(pcapng::kPacketFieldBytes, size);
    const Bytes options = body.subspan(options_at);
    // The gap's own block came before this card's frame, though maybe not just before.
    if (cards_with_gap_given_ != 0) [[unlikely]] {
      const std::uint32_t bit = 1U << from.card.value_or(0);
      gap_is_given_ |=
          (std::exchange(cards_with_gap_given_, cards_with_gap_given_ & ~bit) & bit) != 0;
    }
    has_comments_ = false;
    const bool is_plain = options.empty() && drops == 0 && from.link_type == kLinkTypeErf &&
                          read_plain_erf(bytes, from.declared.has_value(), entry);
    if (!is_plain && !read_any_frame(from, bytes, order_.u32(body, 16), drops, options, entry))
      return false;

    Record& record = entry.record;
    record.card = from.card.value_or(0);
    const std::uint64_t ticks = std::uint64_t{order_.u32(body, 4)} << 32 | order_.u32(body, 8);
    if (ticks != 0) record.time_ns = from.time_of(ticks, record.time_ns);
    if (record.kind == Kind::kGap) {
      counted_drops_[interface_index] += record.gap.packets;
      return true;
    }
    if (has_comments_) read_comments(options, entry);
    if (note_) apply_note(*note_, bytes, record);
    note_.reset();
    return true;
  }

  [[gnu::noinline, gnu::flatten]] bool read_any_frame(const Interface& from, Bytes bytes,
                                                      std::uint32_t length, std::uint16_t drops,
                                                      Bytes options, Entry& entry) {
    Captured frame = frame_on(from, bytes, length);
    if (drops != 0) frame.dropped = drops;
    for_each_option(options, [&](std::uint16_t code, Bytes value) {
      has_comments_ |= code == pcapng::kOptionComment || code == kOptionOwnComments;
      if (code == pcapng::kOptionFlags && value.size() == 4) frame.flags = order_.u32(value, 0);
      if (code == pcapng::kOptionDropCount && value.size() == 8)
        frame.dropped = order_.load<std::uint64_t>(value, 0);
    });
    if (const std::uint32_t fcs = pcapng::fcs_bytes_in(frame.flags)) frame.fcs_bytes = fcs;
    if (read_frame(frame, entry)) return true;
    // The next frame must not take this one's ERF time for its own.
    entry.record.time_ns = 0;
    return false;
  }

  [[gnu::noinline]] void read_comments(Bytes options, Entry& entry) const {
    for_each_option(options, [&entry](std::uint16_t code, Bytes value) {
      if (code == kOptionOwnComments) entry.own_comments.assign(value.begin(), value.end());
      if (code != pcapng::kOptionComment) return;
      entry.record.trigger |= text_of(value) == kTriggerComment;
      if (text_of(value) != kTriggerComment) entry.markers.emplace_back(text_of(value));
      if (!entry.comment.empty()) entry.comment += ',';
      entry.comment += text_of(value);
    });
  }

  void apply_note(const local::FrameNote& note, Bytes captured, Record& record) const {
    const auto start = static_cast<std::size_t>(record.bytes.data() - captured.data());
    if (note.length > captured.size() - start || note.original_length < note.length ||
        (note.codes != 0 && note.codes != note.length)) {
      file_.fail(fmt::format("frame {} does not fit the note before it", frames_));
    }
    if (record.is_roce() && note.length != record.bytes.size()) record.carrier = Carrier::kOther;
    record.errors = note.errors;
    record.ext = note.ext;
    record.bytes = captured.subspan(start, note.length);
    record.original_length = note.original_length;
    record.codes = codes_;
  }

  bool read_local(Bytes body, Record& record) {
    // Other programs may use the same block type.
    if (body.size() < local::kPrefixBytes ||
        load_little<std::uint32_t>(body.data()) != local::kMagic) {
      return false;
    }
    const auto part = load_little<std::uint16_t>(&body[4]);
    const auto version = load_little<std::uint16_t>(&body[6]);
    if (part < local::kSettings || part > local::kPlaceInRun) return false;
    if (version != local::kVersion) {
      file_.fail(
          fmt::format("an ibscope block has version {}; a newer ibscope can read it", version));
    }
    const Bytes contents = body.subspan(local::kPrefixBytes);
    // Whoever has read the part before has seen the event itself.
    if (part == local::kRestatedEvent && frames_ != 0) return false;
    if (part == local::kEvent || part == local::kRestatedEvent) {
      read_event(load_little<local::Event>(require(contents, sizeof(local::Event)).data()), record);
      if (record.is_break()) cards_with_gap_given_ |= 1U << record.card;
      return true;
    }
    if (part == local::kFrameNote) {
      read_note(contents);
    } else if (part == local::kPlaceInRun) {
      follow(load_little<PlaceInRun>(require(contents, sizeof(PlaceInRun)).data()));
    } else if (part == local::kAssignments) {
      if (frames_ == 0) metadata_.assignments = text_of(contents);
    } else if (part == local::kModel) {
      metadata_.model = text_of(contents);
    } else if (part == local::kSettings) {
      metadata_.settings = text_of(contents);
      ours_ = true;
    } else if (ours_ || interfaces_.empty() || !interfaces_.front().declared) {
      // Without the settings, this is the last part of a run that dumpcap has cut up. The summary
      // is then not its own, and is needed only if the interface does not say what is omitted.
      metadata_.summary = text_of(contents);
    }
    return false;
  }

  // Only their names have joined the parts, and files get copied and renamed.
  void follow(const PlaceInRun& place) {
    const auto last = std::exchange(place_in_run_, place);
    if (!last || !file_.has_parts()) return;
    if (place.run != last->run) file_.fail("it is of another recording than the part before it");
    if (place.number != last->number + 1)
      file_.fail(fmt::format("it was written as part {}, and cannot follow part {}", place.number,
                             last->number));
  }

  void read_note(Bytes contents) {
    const auto note =
        load_little<local::FrameNote>(require(contents, sizeof(local::FrameNote)).data());
    require(contents, sizeof note + 2 * std::size_t{note.codes});
    codes_.resize(note.codes);
    if (note.codes != 0) std::memcpy(codes_.data(), &contents[sizeof note], 2 * codes_.size());
    note_ = note;
  }

  void read_event(const local::Event& event, Record& record) const {
    record = {.kind = static_cast<Kind>(event.kind),
              .dir = static_cast<std::uint8_t>(event.link & 1),
              .errors = event.errors,
              .trigger = event.trigger != 0,
              .time_ns = event.time_ns,
              .gap = {event.lost_packets, event.lost_others},
              .link_state = hw::LinkState::unpack(event.link_state),
              .output = hw::OutputChange::unpack(event.output),
              .ext = event.ext,
              .card = static_cast<std::uint8_t>(event.link >> 1)};
    if (record.card != 0 && record.card >= metadata_.cards.size())
      file_.fail(fmt::format("an event is of card {}, which is not described", record.card));
    if (record.is_packet() || event.kind >= hw::kKindNames.size()) {
      file_.fail(fmt::format("an event cannot be of kind {}", event.kind));
    }
  }

  bool reads_all_;
  ByteOrder order_;
  std::vector<Interface> interfaces_;
  std::vector<std::uint64_t> counted_drops_;  // By interface: those in gaps or in unplaced_loss
  bool has_known_link_ = false;
  bool has_comments_ = false;  // Among the options of the packet that is being read
  std::uint32_t cards_with_gap_given_ = 0;
  std::optional<PlaceInRun> place_in_run_;
  std::optional<local::FrameNote> note_;
  std::vector<std::uint16_t> codes_;
  std::shared_ptr<const Section> saved_;
};

}  // namespace

std::unique_ptr<Reader::Container> open_pcapng(InputFile& file, Links links, Metadata& metadata) {
  const Bytes start = file.peek(4);
  if (start.size() < 4 || load_little<std::uint32_t>(start.data()) != pcapng::kSection)
    return nullptr;
  return std::make_unique<Pcapng>(file, links, metadata);
}

}  // namespace ibscope::trace
