#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "blocks.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kMostInterfaces = 1 << 16;

struct Interface {
  std::uint32_t link_type = 0;
  hw::Uint128 ticks_per_second = 1'000'000;
  std::uint64_t offset_ns = 0;

  [[nodiscard]] std::uint64_t to_ns(std::uint64_t ticks) const {
    if (ticks_per_second == kNsPerSecond) return offset_ns + ticks;
    return offset_ns +
           static_cast<std::uint64_t>(hw::Uint128{ticks} * kNsPerSecond / ticks_per_second);
  }
};

class Pcapng : public Reader::Container {
 public:
  Pcapng(InputFile& file, Links links, Metadata& metadata)
      : Container(file, links), metadata_(metadata) {}

  [[gnu::flatten]] bool next(Entry& entry) override {
    while (advance()) {
      const Block block = next_block(file_, order_);
      take(block.whole.size(), "a block");
      if (block.type == pcapng::kSection) start_section();
      if (read_block(block.type, block.body, entry)) return true;
    }
    if (!interfaces_.empty() && frames_ == 0) require_known(interfaces_.front().link_type);
    return false;
  }

  [[nodiscard]] bool knows_errors() const override { return ours_; }

  Reader::Place place() override {
    if (!saved_ || saved_->interfaces.size() != interfaces_.size() || saved_->ours != ours_)
      saved_ = std::make_shared<Section>(Section{order_, interfaces_, ours_});
    Reader::Place place = Container::place();
    place.section = saved_;
    return place;
  }

  void seek(const Reader::Place& place) override {
    Container::seek(place);
    saved_ = std::static_pointer_cast<const Section>(place.section);
    order_ = saved_->order;
    interfaces_ = saved_->interfaces;
    ours_ = saved_->ours;
    note_.reset();
  }

 private:
  struct Section {
    ByteOrder order;
    std::vector<Interface> interfaces;
    bool ours = false;
  };

  void start_section() {
    saved_.reset();
    interfaces_.clear();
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
        return read_packet(order_.u32(require(body, pcapng::kPacketFieldBytes), 0), body, entry);
      case pcapng::kObsoletePacket:
        return read_packet(order_.u16(require(body, pcapng::kPacketFieldBytes), 0), body, entry);
      case pcapng::kSimplePacket: {
        const std::uint32_t length = order_.u32(require(body, 4), 0);
        const Bytes captured = body.subspan(4, std::min<std::size_t>(length, body.size() - 4));
        return read_frame(interface(0).link_type, captured, length, entry);
      }
      case local::kBlockType:
        return read_local(body, entry.record);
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
                      if (code != pcapng::kOptionComment) return;
                      if (!metadata_.comment.empty()) metadata_.comment += '\n';
                      metadata_.comment += text_of(value);
                    });
  }

  void read_interface(Bytes body) {
    if (interfaces_.size() == kMostInterfaces) file_.fail("more than 65,536 interfaces");
    Interface& added = interfaces_.emplace_back(Interface{order_.u16(body, 0)});
    for_each_option(body.subspan(8), [&](std::uint16_t code, Bytes value) {
      if (code == pcapng::kOptionTimeOffset && value.size() == 8) {
        added.offset_ns = order_.load<std::uint64_t>(value, 0) * kNsPerSecond;
      } else if (code == pcapng::kOptionResolution && value.size() == 1) {
        const bool binary = (value[0] & 0x80) != 0;
        const int exponent = value[0] & 0x7F;
        if (!binary && exponent > 30) file_.fail("an interface's time resolution is too fine");
        added.ticks_per_second = 1;
        for (int i = 0; i < exponent; ++i) added.ticks_per_second *= binary ? 2 : 10;
      }
    });
  }

  [[nodiscard]] const Interface& interface(std::uint32_t index) const {
    if (index >= interfaces_.size()) {
      file_.fail(fmt::format("a packet is on interface {}, which is not described", index));
    }
    return interfaces_[index];
  }

  bool read_packet(std::uint32_t interface_index, Bytes body, Entry& entry) {
    const Interface& from = interface(interface_index);
    const std::size_t size = order_.u32(body, 12);
    const std::size_t options_at = pcapng::kPacketFieldBytes + round_up<std::size_t>(size, 4);
    const Bytes captured = require(body, options_at).subspan(pcapng::kPacketFieldBytes, size);
    if (!read_frame(from.link_type, captured, order_.u32(body, 16), entry)) return false;

    // Wireshark shows the block's time here, not the ERF header's.
    const std::uint64_t ticks = std::uint64_t{order_.u32(body, 4)} << 32 | order_.u32(body, 8);
    if (ticks != 0) entry.record.time_ns = from.to_ns(ticks);
    for_each_option(body.subspan(options_at), [&entry](std::uint16_t code, Bytes value) {
      if (code != pcapng::kOptionComment) return;
      entry.record.trigger |= text_of(value) == kTriggerComment;
      if (text_of(value) != kTriggerComment) entry.markers.emplace_back(text_of(value));
      if (!entry.comment.empty()) entry.comment += ',';
      entry.comment += text_of(value);
    });
    if (note_) apply_note(*note_, captured, entry.record);
    note_.reset();
    return true;
  }

  void apply_note(const local::FrameNote& note, Bytes captured, Record& record) const {
    const auto start = static_cast<std::size_t>(record.bytes.data() - captured.data());
    if (note.length > captured.size() - start || note.original_length < note.length ||
        (note.codes != 0 && note.codes != note.length)) {
      file_.fail(fmt::format("frame {} does not fit the note before it", frames_));
    }
    record.errors = note.errors;
    record.ext = note.ext;
    record.bytes = captured.subspan(start, note.length);
    record.original_length = note.original_length;
    record.codes = codes_;
    if (record.is_roce() && note.length != captured.size()) record.carrier = Carrier::kOther;
  }

  bool read_local(Bytes body, Record& record) {
    // Other programs may use the same block type.
    if (body.size() < local::kPrefixBytes ||
        load_little<std::uint32_t>(body.data()) != local::kMagic) {
      return false;
    }
    const auto part = load_little<std::uint16_t>(&body[4]);
    const auto version = load_little<std::uint16_t>(&body[6]);
    if (part < local::kSettings || part > local::kModel) return false;
    if (version != local::kVersion) {
      file_.fail(
          fmt::format("an ibscope block has version {}; a newer ibscope can read it", version));
    }
    const Bytes contents = body.subspan(local::kPrefixBytes);
    if (part == local::kEvent) {
      read_event(load_little<local::Event>(require(contents, sizeof(local::Event)).data()), record);
      return true;
    }
    if (part == local::kFrameNote) {
      read_note(contents);
    } else if (part == local::kAssignments) {
      if (frames_ == 0) metadata_.assignments = text_of(contents);
    } else if (part == local::kModel) {
      metadata_.model = text_of(contents);
    } else {
      (part == local::kSettings ? metadata_.settings : metadata_.summary) = text_of(contents);
      ours_ |= part == local::kSettings;
    }
    return false;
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
              .dir = static_cast<std::uint8_t>(event.dir & 1),
              .errors = event.errors,
              .trigger = event.trigger != 0,
              .time_ns = event.time_ns,
              .gap = {event.lost_packets, event.lost_others},
              .link_state = hw::LinkState::unpack(event.link_state),
              .output = hw::OutputChange::unpack(event.output),
              .ext = event.ext};
    if (record.is_packet() || event.kind >= hw::kKindNames.size()) {
      file_.fail(fmt::format("an event cannot be of kind {}", event.kind));
    }
  }

  Metadata& metadata_;
  ByteOrder order_;
  std::vector<Interface> interfaces_;
  std::optional<local::FrameNote> note_;
  std::vector<std::uint16_t> codes_;
  bool ours_ = false;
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
