#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/record.hpp"
#include "ibscope/trace/input_file.hpp"
#include "ibscope/trace/sides.hpp"

namespace ibscope::trace {

inline constexpr std::uint32_t kLinkTypeErf = 197;
inline constexpr std::string_view kTriggerComment = "trigger";

// With kTapped, frames are taken as they were on the link, without a look into tunnels. A link type
// that no front end knows is then an error unless the file has another, and so is a second card.
enum class Links : std::uint8_t { kAll, kTapped };

struct Entry {
  Record record;
  std::uint64_t frame = 0;                 // As Wireshark counts; 0 for what is not a packet
  std::string comment;                     // Several are joined by commas
  std::vector<std::string> markers;        // The comments but for the trigger's
  std::uint32_t link_type = kLinkTypeErf;  // Another only for a frame that is not InfiniBand's
  // For a copy of such a frame: the type of its ERF record, and its flags in pcapng.
  std::uint8_t erf_type = 0;
  std::uint32_t flags = 0;
  std::uint32_t crc_bytes =
      0;  // Of a public link type: the frame ends in so many of the link's CRC
  std::vector<std::uint8_t> own_comments;  // The option that says which markers annotate() has set
};

// One of several analyzers whose records a trace holds.
struct Card {
  std::string name;  // As --device gave it
  std::uint32_t link_type = 0;
};

// What a trace says about itself, as far as it has been read.
struct Metadata {
  std::string_view format;
  std::string settings;     // JSON, or empty
  std::string summary;      // JSON, or empty
  std::string assignments;  // JSON, or empty. They come before the first entry
  std::string comment;
  std::string model;  // JSON, or empty: what a simulation told of itself at the end
  Omitted omitted = 0;
  std::uint64_t unplaced_loss = 0;         // Packets that the capture says it lost, but not where
  bool has_breaks = false;                 // Between two of its frames; see Record::is_break()
  std::vector<std::uint8_t> own_comments;  // As in an Entry, for the comment
  std::uint8_t sides_in_flags =
      0;  // Bit 0 if a frame is flagged as inbound, and bit 1 for outbound
  const protocol::Description* description = nullptr;  // Of the fields that a user has named
  std::vector<Card> cards;                             // Empty for a trace of one link
};

// Reads pcap, pcapng or raw ERF, compressed or not, in one pass and in bounded memory. A frame
// that counts packets lost before it comes after a gap record.
class Reader {
 public:
  // Throws InputError for a file that is empty or of no such format.
  explicit Reader(InputFile file, Links links = Links::kAll);
  explicit Reader(const std::string& path) : Reader(InputFile(path)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  // Null at the end. Throws DamagedFile where the file stops making sense.
  const Entry* next() { return read(entry_) ? &entry_ : nullptr; }
  // The same, into an entry of the caller's. Its spans still last only until the next call.
  bool read(Entry& entry);

  // Before the first entry: reads as far as that, to find it. Null if the trace has none.
  const protocol::Description* description();

  // Where the next entry starts, for any reader of the same plain file to go on from.
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t frames = 0;
    std::shared_ptr<const void> section;  // What the format has said so far
    Sides sides;
    bool gap_is_given = false;               // That before the next frame
    std::uint32_t cards_with_gap_given = 0;  // A bit for each card: that before its next frame
  };
  Place place();
  void seek(const Place& place);

  // Packets that come without error flags get theirs from their bytes, unless this is called.
  void skip_checks(bool skips = true) { check_packets_ = !skips; }

  // Before the first entry: makes Subjects give only those of one card. Throws InputError if the
  // trace has no such card. A trace of one link has card 0.
  void choose_card(std::uint64_t card);
  [[nodiscard]] std::optional<std::uint8_t> card() const { return card_; }

  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] InputFile& file() { return file_; }

  class Container;

 private:
  InputFile file_;
  Metadata metadata_;
  Entry entry_;
  std::unique_ptr<Container> container_;
  std::optional<std::uint8_t> card_;
  bool check_packets_ = true;
  bool has_frames_ = false;
  bool is_in_break_ = false;
};

// What a trace says about itself up to its end, or to where it is damaged. Nothing for a pipe,
// which cannot be read twice.
std::optional<Metadata> survey(const std::string& path);

// Whether a file that starts with these bytes is text, and so no trace.
bool looks_like_text(Bytes start);

}  // namespace ibscope::trace
