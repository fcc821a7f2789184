#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ibscope/trace/reader.hpp"

namespace ibscope::trace {

// One file format. It leaves the file at the start of what it last gave, so that the bytes last
// and errors name that place.
class Reader::Container {
 public:
  explicit Container(InputFile& file) : file_(file) {}
  virtual ~Container() = default;

  // `entry` comes in cleared. False at the end.
  virtual bool next(Entry& entry) = 0;
  // Whether the last packet came with the errors that an engine found.
  [[nodiscard]] virtual bool knows_errors() const { return false; }

 protected:
  // Far above any real record or block. It bounds memory.
  static constexpr std::uint32_t kLargestRecord = 16 << 20;

  // Moves past what take() gave last. False at the end of the file.
  bool advance();
  Bytes take(std::size_t count, std::string_view what);

  void require_infiniband(std::uint32_t link_type) const;
  // Numbers a frame. False if it holds no packet, as ERF's metadata and padding do not.
  bool read_frame(std::uint32_t link_type, Bytes captured, std::uint32_t original_length,
                  Entry& entry);

  InputFile& file_;
  std::uint64_t frames_ = 0;

 private:
  bool read_erf(Bytes captured, Record& record) const;

  std::size_t taken_ = 0;
};

// Each gives null if the file does not start as its format does.
std::unique_ptr<Reader::Container> open_pcap(InputFile& file);
std::unique_ptr<Reader::Container> open_pcapng(InputFile& file, Metadata& metadata);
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
};

}  // namespace ibscope::trace
