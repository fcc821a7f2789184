#include "container.hpp"
#include "formats.hpp"

namespace ibscope::trace {
namespace {

using namespace pcap;

class Pcap : public Reader::Container {
 public:
  Pcap(InputFile& file, Links links, ByteOrder order, std::uint64_t tick_ns)
      : Container(file, links), order_(order), tick_ns_(tick_ns) {
    // The upper bits tell of a frame check sequence.
    link_type_ = order_.u32(file_.need(kFileHeaderBytes, "the pcap header"), kLinkTypeAt) & 0xFFFF;
    file_.skip(kLinkTypeAt);
    require_known(link_type_);
    file_.skip(kFileHeaderBytes - kLinkTypeAt);
  }

  bool next(Entry& entry) override {
    while (advance()) {
      const std::size_t captured = order_.u32(take(kRecordHeaderBytes, "a record header"), 8);
      const Bytes record = take(kRecordHeaderBytes + captured, "a record");
      entry.record.time_ns =
          order_.u32(record, 0) * kNsPerSecond + order_.u32(record, 4) * tick_ns_;
      if (read_frame(link_type_, record.subspan(kRecordHeaderBytes), order_.u32(record, 12),
                     entry)) {
        return true;
      }
    }
    return false;
  }

 private:
  ByteOrder order_;
  std::uint64_t tick_ns_;
  std::uint32_t link_type_ = 0;
};

}  // namespace

std::unique_ptr<Reader::Container> open_pcap(InputFile& file, Links links) {
  const Bytes start = file.peek(4);
  if (start.size() < 4) return nullptr;
  for (const ByteOrder order : {ByteOrder{false}, ByteOrder{true}}) {
    const std::uint32_t magic = order.u32(start, 0);
    if (magic == kMicrosecondMagic || magic == kNanosecondMagic) {
      return std::make_unique<Pcap>(file, links, order, magic == kMicrosecondMagic ? 1000 : 1);
    }
  }
  return nullptr;
}

}  // namespace ibscope::trace
