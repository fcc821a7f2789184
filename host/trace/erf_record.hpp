#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "formats.hpp"

namespace ibscope::trace {

// An ERF record, in a file of its own or as a frame of pcap or pcapng.
struct ErfRecord {
  // Nothing if the bytes are too few for the record's headers.
  static std::optional<ErfRecord> of(Bytes bytes) {
    std::size_t start = erf::kHeaderBytes;
    if (bytes.size() < start) return std::nullopt;
    for (bool more = (bytes[erf::kTypeAt] & erf::kMoreExtensions) != 0; more;
         start += erf::kExtensionBytes) {
      more = start < bytes.size() && (bytes[start] & erf::kMoreExtensions) != 0;
    }
    if (erf::is_ethernet(erf::type_of(bytes))) start += erf::kEthernetPadBytes;
    if (bytes.size() < start) return std::nullopt;
    return ErfRecord{bytes.first(erf::kHeaderBytes), bytes.subspan(start)};
  }

  [[nodiscard]] std::uint8_t type() const { return erf::type_of(header); }
  [[nodiscard]] bool has(std::uint8_t flag) const { return (header[erf::kFlagsAt] & flag) != 0; }
  [[nodiscard]] std::uint64_t stamp() const { return load_little<std::uint64_t>(header.data()); }
  [[nodiscard]] std::uint16_t wire_length() const {
    return load_big<std::uint16_t>(&header[erf::kWireLengthAt]);
  }
  [[nodiscard]] Bytes packet(std::size_t length) const {
    return contents.first(std::min(length, contents.size()));
  }
  // Since the record before.
  [[nodiscard]] std::uint16_t lost() const {
    const auto counter = load_big<std::uint16_t>(&header[erf::kLossCounterAt]);
    return counter == 0 || erf::has_colour(type()) ? 0 : counter;
  }

  Bytes header;
  Bytes contents;  // Padding may follow the packet
};

}  // namespace ibscope::trace
