#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// The next bytes of the file, which stays where it is. It refuses a size that no real record has.
Bytes bounded(InputFile& file, std::size_t count, std::string_view what);

// One file format. It leaves the file at the start of what it last gave, so that the bytes last
// and errors name that place.
class Reader::Container {
 public:
  Container(InputFile& file, Links links) : file_(file), links_(links) {}
  virtual ~Container() = default;

  // `entry` comes in cleared. False at the end.
  virtual bool next(Entry& entry) = 0;
  // Whether the last packet came with the errors that an engine found.
  [[nodiscard]] virtual bool knows_errors() const { return false; }

  virtual Place place() { return {file_.offset() + taken_, frames_}; }
  virtual void seek(const Place& place) {
    file_.seek(place.offset);
    taken_ = 0;
    frames_ = place.frames;
  }

 protected:
  // Moves past what take() gave last. False at the end of the file.
  bool advance();
  Bytes take(std::size_t count, std::string_view what);

  void require_known(std::uint32_t link_type) const;
  // Numbers a frame. False if it holds no packet, as ERF's metadata and padding do not.
  bool read_frame(std::uint32_t link_type, Bytes captured, std::uint32_t original_length,
                  Entry& entry);

  InputFile& file_;
  std::uint64_t frames_ = 0;

 private:
  bool read_erf(Bytes captured, Record& record) const;
  void read_upli(Record& record) const;

  Links links_;
  std::size_t taken_ = 0;
};

// Each gives null if the file does not start as its format does.
std::unique_ptr<Reader::Container> open_pcap(InputFile& file, Links links);
std::unique_ptr<Reader::Container> open_pcapng(InputFile& file, Links links, Metadata& metadata);
std::unique_ptr<Reader::Container> open_erf(InputFile& file);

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
