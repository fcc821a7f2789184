#include "ibscope/trace/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "container.hpp"
#include "ibscope/protocol/crc.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
#include "ibscope/trace/parts.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kSampleBytes = 64;

}  // namespace

bool looks_like_text(Bytes start) {
  const std::string text = to_utf8(text_of_bytes(start).substr(0, kSampleBytes));
  return !start.empty() && std::ranges::all_of(text, [](std::uint8_t byte) {
    return byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r';
  });
}

Reader::Reader(InputFile file, Links links) : file_(std::move(file)) {
  if (file_.at_end()) throw InputError(file_.describe("the file is empty"));
  const auto opened = [this](std::string_view format, std::unique_ptr<Container> container) {
    metadata_.format = format;
    container_ = std::move(container);
    return container_ != nullptr;
  };
  if (opened("pcap", open_pcap(file_, links, metadata_)) ||
      opened("pcapng", open_pcapng(file_, links, metadata_)))
    return;
  if (looks_like_text(file_.peek(kSampleBytes))) {
    throw InputError(file_.describe(
        "this is text, not pcap, pcapng or ERF; a lane file or a waveform goes through 'ibscope "
        "record --replay'"));
  }
  if (opened("erf", open_erf(file_, links, metadata_))) return;
  const Bytes start = file_.peek(kSampleBytes);
  throw InputError(file_.describe(
      start.size() < 16
          ? fmt::format("the file is cut off: {} bytes are too few for pcap, pcapng or ERF",
                        start.size())
          : fmt::format("not pcap, pcapng or ERF: it starts with {:02x}",
                        fmt::join(start.first(8), " "))));
}

Reader::~Reader() = default;

const protocol::Description* Reader::description() {
  container_->read_head();
  return metadata_.description;
}

void Reader::choose_card(std::uint64_t card) {
  container_->read_head();
  if (const std::size_t cards = std::max<std::size_t>(metadata_.cards.size(), 1); card >= cards) {
    throw InputError(
        fmt::format("{}: there is no card {}; its last is card {}", file_.name(), card, cards - 1));
  }
  card_ = static_cast<std::uint8_t>(card);
}

Reader::Place Reader::place() { return container_->place(); }

void Reader::seek(const Place& place) { container_->seek(place); }

[[gnu::flatten]] bool Reader::read(Entry& entry) {
  Record& record = entry.record;
  // Not const, or GCC clears it with a string instruction that is slow to start.
  static constinit Record blank;
  record = blank;
  entry.frame = 0;
  entry.comment.clear();
  entry.markers.clear();
  entry.own_comments.clear();
  entry.link_type = kLinkTypeErf;
  entry.erf_type = 0;
  entry.flags = 0;
  entry.crc_bytes = 0;
  if (!container_->next(entry)) return false;
  record.description = metadata_.description;
  record.is_of_several = !metadata_.cards.empty();
  if (!record.is_packet()) {
    is_in_break_ |= has_frames_ && record.is_break();
    return true;
  }
  has_frames_ = true;
  metadata_.has_breaks = is_in_break_;
  if (check_packets_ && !container_->is_ours() && record.bytes.size() == record.original_length)
    record.errors |= protocol::check_packet(record);
  return true;
}

std::optional<Metadata> survey(const std::string& path) {
  if (std::error_code absent;
      path == "-" || !std::filesystem::is_regular_file(files_of(path).front(), absent))
    return std::nullopt;
  Reader reader(path);
  reader.skip_checks();
  try {
    while (reader.next() != nullptr) continue;
  } catch (const DamagedFile&) {
    // Whoever reads the packets reports it.
  }
  return reader.metadata();
}

}  // namespace ibscope::trace
