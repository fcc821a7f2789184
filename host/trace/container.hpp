#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "erf_record.hpp"
#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// The next bytes of the file, which stays where it is. It refuses a size that no real record has.
Bytes bounded(InputFile& file, std::size_t count, std::string_view what);

// A frame, and what the file says about it.
struct Captured {
  std::uint32_t link_type = 0;
  Bytes bytes;
  std::uint32_t original_length = 0;
  std::uint32_t flags = 0;  // As pcapng has them
  std::uint32_t fcs_bytes = 0;
  std::optional<std::uint64_t> dropped;                // Since the frame before
  std::optional<Omitted> declared;                     // If it is on an interface of ours
  bool may_be_foreign = false;                         // A link type that we cannot use is no error
  const protocol::Description* description = nullptr;  // Of its interface
};

// One file format. It leaves the file at the start of what it last gave, so that the bytes last
// and errors name that place.
class Reader::Container {
 public:
  Container(InputFile& file, Links links, Metadata& metadata)
      : file_(file), metadata_(metadata), links_(links) {}
  virtual ~Container() = default;

  // `entry` comes in cleared. False at the end.
  virtual bool next(Entry& entry) = 0;
  // Reads what comes before the first entry.
  virtual void read_head() {}
  // Whether the last packet came with the errors and the direction that an engine found.
  [[nodiscard]] bool is_ours() const { return ours_; }

  virtual Place place() { return {file_.offset() + taken_, frames_, {}, sides_, gap_is_given_}; }
  virtual void seek(const Place& place) {
    file_.seek(place.offset);
    taken_ = 0;
    frames_ = place.frames;
    sides_ = place.sides;
    gap_is_given_ = place.gap_is_given;
  }

 protected:
  // Moves past what take() gave last. False at the end of the file.
  bool advance();
  Bytes take(std::size_t count, std::string_view what);

  [[nodiscard]] bool is_known(std::uint32_t link_type) const;
  void require_known(std::uint32_t link_type) const;
  // Numbers a frame. False if it holds no packet, as ERF's metadata and padding do not. If packets
  // were lost before it, it gives a gap, and leaves the file so that the frame is read once more.
  bool read_frame(const Captured& frame, Entry& entry);
  // The same for nearly all of a capture, with no work for what is rare: an InfiniBand data packet
  // in ERF, with no extension header, flag or loss. False, with nothing done, for any other frame.
  bool read_plain_erf(Bytes frame, bool is_declared, Entry& entry);

  InputFile& file_;
  Metadata& metadata_;
  std::uint64_t frames_ = 0;
  bool ours_ = false;
  bool gap_is_given_ = false;  // That before the next frame

 private:
  bool give_gap(const Captured& frame, std::uint64_t erf_lost, Record& record);
  bool read_erf(const Captured& frame, const ErfRecord& erf, Entry& entry);
  void read_foreign_erf(const ErfRecord& erf, Entry& entry);
  void read_public(std::uint32_t link_type, std::uint32_t crc_bytes, Record& record);
  void read_bare(const Captured& frame, Entry& entry);
  // protocol::front_end_with_link_type(), which nearly all frames ask the same.
  const protocol::FrontEnd* owner_of(std::uint32_t link_type);
  void read_private(const Captured& frame, Record& record);

  Links links_;
  std::size_t taken_ = 0;
  Sides sides_;
  std::optional<std::uint32_t> last_link_type_;
  const protocol::FrontEnd* last_owner_ = nullptr;
};

inline bool Reader::Container::read_plain_erf(Bytes frame, bool is_declared, Entry& entry) {
  constexpr std::uint8_t kRareFlags = erf::kTruncated | erf::kReceiveError | erf::kIncomplete;
  if (frame.size() < erf::kHeaderBytes || frame[erf::kTypeAt] != erf::kDataPacket) return false;
  const ErfRecord erf{frame.first(erf::kHeaderBytes), frame.subspan(erf::kHeaderBytes)};
  if (erf.has(kRareFlags) || erf.lost() != 0) return false;
  gap_is_given_ = false;
  entry.frame = ++frames_;
  Record& record = entry.record;
  if (erf.stamp() != 0) record.time_ns = erf::to_ns(erf.stamp());
  record.original_length = erf.wire_length();
  record.bytes = erf.packet(record.original_length);
  record.dir = erf.has(erf::kOddInterface);
  if (!is_declared && !ours_) record.dir = sides_.direction_of(record);
  return true;
}

// Each gives null if the file does not start as its format does.
std::unique_ptr<Reader::Container> open_pcap(InputFile& file, Links links, Metadata& metadata);
std::unique_ptr<Reader::Container> open_pcapng(InputFile& file, Links links, Metadata& metadata);
std::unique_ptr<Reader::Container> open_erf(InputFile& file, Links links, Metadata& metadata);

// Reads numbers in a file's byte order.
struct ByteOrder {
  bool big = false;

  template <typename T>
  [[nodiscard]] T load(Bytes bytes, std::size_t at) const {
    return big ? load_big<T>(&bytes[at]) : load_little<T>(&bytes[at]);
  }
  [[nodiscard]] std::uint16_t u16(Bytes bytes, std::size_t at) const {
    return load<std::uint16_t>(bytes, at);
  }
  [[nodiscard]] std::uint32_t u32(Bytes bytes, std::size_t at) const {
    return load<std::uint32_t>(bytes, at);
  }
  template <typename T>
  void store(std::uint8_t* at, T value) const {
    big ? store_big(at, value) : store_little(at, value);
  }
};

}  // namespace ibscope::trace
