#include <fmt/core.h>

#include "container.hpp"
#include "formats.hpp"

namespace ibscope::trace {
namespace {

std::size_t length_of(Bytes header) {
  return load_big<std::uint16_t>(&header[erf::kRecordLengthAt]);
}

class Erf : public Reader::Container {
 public:
  using Container::Container;

  [[gnu::flatten]] bool next(Entry& entry) override {
    while (advance()) {
      const std::size_t length = length_of(take(erf::kHeaderBytes, "an ERF header"));
      if (length < erf::kHeaderBytes) {
        file_.fail(fmt::format("an ERF record claims {} bytes, less than its header", length));
      }
      const Bytes record = take(length, "an ERF record");
      if (read_plain_erf(record, false, entry)) return true;
      const std::uint8_t type = erf::type_of(record);
      if (read_frame({kLinkTypeErf, record}, entry)) {
        // With no magic number to go by, any file could pass for frames of some other protocol.
        if (entry.frame == 1 && entry.record.is_foreign()) {
          file_.fail(fmt::format(
              "frame 1 has ERF type {}, which is neither InfiniBand nor one that carries RoCE",
              type));
        }
        return true;
      }
      // Wireshark gives padding a frame number in pcap, but not here.
      frames_ -= type == erf::kPadding;
    }
    return false;
  }
};

}  // namespace

// ERF has no magic number, so a first header that makes sense has to do.
std::unique_ptr<Reader::Container> open_erf(InputFile& file, Links links, Metadata& metadata) {
  const Bytes header = file.peek(erf::kHeaderBytes);
  if (header.size() < erf::kHeaderBytes || length_of(header) < erf::kHeaderBytes) return nullptr;
  const unsigned type = erf::type_of(header);
  if (type == 0 || (type > erf::kMetadata && type != erf::kPadding)) return nullptr;
  return std::make_unique<Erf>(file, links, metadata);
}

}  // namespace ibscope::trace
