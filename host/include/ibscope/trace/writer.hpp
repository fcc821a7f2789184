#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ibscope/record.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/trace/parts.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// The packets that are missing before the next frame. Programs that rewrite a trace drop its gap
// records, so that frame must tell of them too.
class PendingLoss {
 public:
  void add(const Record& event, bool follows_a_frame);
  [[nodiscard]] bool any() const { return packets_.has_value(); }
  // 0 where their number is unknown, as between two segments.
  std::optional<std::uint64_t> take() { return std::exchange(packets_, std::nullopt); }

 private:
  std::optional<std::uint64_t> packets_;
};

// Writes records as the pcapng of docs/reference/trace-format.md.
class Writer {
 public:
  // `settings` is a JSON object that says how the records were made.
  Writer(OutputFile& file, std::string_view settings);
  Writer(OutputFile& file, std::string_view settings, hw::Protocol protocol);
  // For what another file held. It takes all of `metadata` but what comes at the end: the
  // summary, the model and the unplaced loss.
  Writer(OutputFile& file, const Metadata& metadata, std::uint32_t first_link_type);

  // For a recording: after a full disk or a kill, the file has what was written until then.
  void keep_on_failure();

  void write(const Record& record);
  // At the start of a part of a recording: an event of an earlier part that still holds.
  void restate(const Record& event) { write_event(event, true); }
  void write_place(const PlaceInRun& place);
  // With its markers, and on an interface of its link type.
  void copy(const Entry& entry);
  // Adds to what the trace says that it omits, for what was not known at its start.
  void declare(Omitted bits);
  void write_unplaced_loss(std::uint64_t packets);
  // A JSON object that says how the run ended.
  void write_summary(std::string_view summary);
  // A JSON object in which a simulation tells what no tap can see.
  void write_model(std::string_view report);

  // The frame number of the last packet written.
  [[nodiscard]] std::uint64_t frames() const { return frames_; }

 private:
  // What an Entry has beyond its record.
  struct Origin {
    std::uint32_t link_type = kLinkTypeErf;
    std::uint8_t erf_type = 0;
    std::uint32_t flags = 0;
    std::span<const std::string> markers;
    Bytes own_comments;
  };

  struct Link {
    bool operator==(const Link&) const = default;

    std::uint32_t type = 0;
    std::uint8_t card = 0;
  };

  // A trace of one link takes any record as that link's.
  [[nodiscard]] std::uint8_t card_of(const Record& record) const {
    return record.card < cards_.size() ? record.card : 0;
  }
  std::uint32_t interface_for(Link link);
  std::uint32_t add_interface(Link link);
  void describe(const protocol::Description& description);
  void write_packet(const Record& record, const Origin& origin);
  void write_plain_packet(const Record& record, std::uint32_t interface);
  void write_note(const Record& record);
  void write_event(const Record& record, bool is_restated = false);

  OutputFile& file_;
  std::uint32_t first_link_type_;
  std::vector<Card> cards_;
  std::vector<Link> interfaces_;  // Each card's first has the card's number
  std::uint64_t frames_ = 0;
  Omitted omitted_ = 0;
  const protocol::Description* description_;
  std::array<PendingLoss, kMostCards> losses_;
};

// Writes the frames of one link type as a pcap with nanoseconds. ERF's headers tell of errors
// and gaps. Other link types have no room for them.
class PcapWriter {
 public:
  PcapWriter(OutputFile& file, std::uint32_t link_type, Omitted bits = 0,
             std::uint32_t crc_bytes = 0);
  // Throws InputError for a frame of another link type.
  void copy(const Entry& entry);

 private:
  OutputFile& file_;
  std::uint32_t link_type_;
  std::uint32_t crc_bytes_;
  Omitted omitted_;
  PendingLoss loss_;
  bool has_frames_ = false;
};

}  // namespace ibscope::trace
