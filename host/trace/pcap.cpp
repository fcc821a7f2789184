#include "container.hpp"
#include "formats.hpp"

namespace ibscope::trace {
namespace {

using namespace pcap;

class Pcap : public Reader::Container {
 public:
  Pcap(InputFile& file, Links links, Metadata& metadata, ByteOrder order, std::uint64_t tick_ns)
      : Container(file, links, metadata), order_(order), tick_ns_(tick_ns) {
    const Bytes header = file_.need(kFileHeaderBytes, "the pcap header");
    const std::uint32_t link = order_.u32(header, kLinkTypeAt);
    frame_.link_type = link & 0xFFFF;
    frame_.fcs_bytes = (link & pcap::kHasFcs) != 0 ? 2 * (link >> pcap::kFcsWordsShift) : 0;
    if (const std::uint32_t reserved = order_.u32(header, kReservedAt);
        (reserved & ~0xFFFFU) == kOmittedMark) {
      metadata_.omitted = reserved & omitted::kAll;
      frame_.declared = metadata_.omitted;
    }
    file_.skip(kLinkTypeAt);
    require_known(frame_.link_type);
    file_.skip(kFileHeaderBytes - kLinkTypeAt);
  }

  [[gnu::flatten]] bool next(Entry& entry) override {
    while (advance()) {
      const std::size_t captured = order_.u32(take(kRecordHeaderBytes, "a record header"), 8);
      const Bytes record = take(kRecordHeaderBytes + captured, "a record");
      entry.record.time_ns =
          order_.u32(record, 0) * kNsPerSecond + order_.u32(record, 4) * tick_ns_;
      frame_.bytes = record.subspan(kRecordHeaderBytes);
      if (frame_.link_type == kLinkTypeErf &&
          read_plain_erf(frame_.bytes, frame_.declared.has_value(), entry))
        return true;
      frame_.original_length = order_.u32(record, 12);
      if (read_frame(frame_, entry)) return true;
    }
    return false;
  }

 private:
  ByteOrder order_;
  std::uint64_t tick_ns_;
  Captured frame_;
};

}  // namespace

std::unique_ptr<Reader::Container> open_pcap(InputFile& file, Links links, Metadata& metadata) {
  const Bytes start = file.peek(4);
  if (start.size() < 4) return nullptr;
  for (const ByteOrder order : {ByteOrder{false}, ByteOrder{true}}) {
    const std::uint32_t magic = order.u32(start, 0);
    if (magic == kMicrosecondMagic || magic == kNanosecondMagic) {
      return std::make_unique<Pcap>(file, links, metadata, order,
                                    magic == kMicrosecondMagic ? 1000 : 1);
    }
  }
  return nullptr;
}

}  // namespace ibscope::trace
