#include "source/file_replay.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "front_end.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "waves/sampler.hpp"

namespace ibscope::sim {
namespace {

// Such frames turn up in any capture, from a loopback or a management interface.
bool is_commonplace(hw::Protocol protocol) {
  return !protocol::front_end(protocol).public_link_types.empty();
}

}  // namespace

class FileReplay::Packets final : public PacketSource {
 public:
  explicit Packets(FileReplay& replay) : replay_(replay) {}

  Packet* next() override {
    if (replay_.first_) return std::exchange(replay_.first_, nullptr);
    return replay_.until_damage([this] { return replay_.read_packet(); });
  }

 private:
  FileReplay& replay_;
};

FileReplay::FileReplay(std::string path, std::optional<hw::Protocol> wanted)
    : path_(std::move(path)), wanted_(wanted) {
  open();
}

void FileReplay::open() {
  trace::InputFile file(path_);
  reader_.reset();
  lanes_.reset();
  waveform_.reset();
  fault_.clear();
  remarks_.clear();
  if (holds_waveform(file)) {
    format_ = Format::kWaveform;
    waveform_.emplace(std::move(file));
    return;
  }
  if (trace::looks_like_text(file.peek(64))) {
    format_ = Format::kLanes;
    lanes_.emplace(std::move(file));
    return;
  }
  format_ = Format::kPackets;
  reader_.emplace(std::move(file), trace::Links::kTapped);
  reader_->skip_checks();
  first_ = read_packet();
  if (!protocol_ && description() != nullptr) protocol_ = description()->protocol;
  if (first_ != nullptr || remarks_.empty()) return;
  std::vector<std::string_view> known;
  for (const FrontEnd* const one : front_ends()) {
    if (!protocol::front_end(one->protocol).needs_description) known.push_back(one->tapped);
  }
  throw InputError(
      fmt::format("{}: none of its frames is {}", printable(path_), fmt::join(known, " or ")));
}

// The first run takes the file as it was opened, since a pipe cannot be opened twice.
void FileReplay::rewind() {
  if (std::exchange(used_, true)) open();
}

hw::Protocol FileReplay::choose_protocol(const trace::Entry& first) const {
  const hw::Protocol found = first.record.protocol;
  if (const protocol::Description* const own = description();
      own != nullptr && own->carried && wanted_.value_or(own->protocol) == own->protocol)
    return own->protocol;
  const auto is_better = [&](hw::Protocol other) {
    return wanted_ ? other == wanted_ : !is_commonplace(other);
  };
  if (is_better(found) || !(is_commonplace(found) || is_commonplace(*wanted_))) return found;
  if (reader_->metadata().format == "pcap" && first.link_type != trace::kLinkTypeErf) return found;
  if (std::error_code absent; !std::filesystem::is_regular_file(path_, absent))
    return wanted_.value_or(found);
  trace::Reader ahead(trace::InputFile(path_), trace::Links::kTapped);
  ahead.skip_checks();
  try {
    while (const trace::Entry* const entry = ahead.next()) {
      const Record& record = entry->record;
      if (record.is_packet() && !record.is_foreign() && is_better(record.protocol))
        return record.protocol;
    }
  } catch (const trace::DamagedFile&) {
    // The replay reports it when it gets there.
  }
  return found;
}

bool FileReplay::replays(const Record& record) const {
  const protocol::Description* const own = description();
  const bool is_carried =
      own != nullptr && protocol_ == own->protocol && record.protocol == own->carried;
  return record.is_packet() && !record.is_foreign() && (protocol_ == record.protocol || is_carried);
}

Packet* FileReplay::read_packet() {
  while (const trace::Entry* const entry = reader_->next()) {
    const Record& record = entry->record;
    if (!record.is_packet()) continue;
    if (!protocol_ && !record.is_foreign()) protocol_ = choose_protocol(*entry);
    if (!replays(record)) {
      if (!record.is_foreign() && !is_commonplace(record.protocol) && !is_commonplace(*protocol_))
        reader_->file().fail(
            fmt::format("frame {} has another protocol than the first", entry->frame));
      ++remarks_["are of another protocol, and were not replayed"];
      continue;
    }
    packet_ = {record.kind, record.dir, record.has(hw::Error::kEbp), record.time_ns,
               std::move(packet_.bytes)};
    packet_.errors = record.errors;
    packet_.is_carried = protocol_ != record.protocol;
    if (const auto prepare = front_end(protocol_.value_or(record.protocol)).prepare) {
      if (const std::string_view remark = prepare(*entry, packet_); !remark.empty())
        ++remarks_[remark];
      return &packet_;
    }
    if (description() != nullptr && record.bytes.size() > hw::kMaxPacketBytes)
      reader_->file().fail(
          fmt::format("frame {} is longer than any that is recorded", entry->frame));
    if (record.bytes.size() < record.original_length) {
      reader_->file().fail(
          fmt::format("frame {} has only {} of its {} bytes, so it cannot be replayed",
                      entry->frame, record.bytes.size(), record.original_length));
    }
    packet_.bytes.assign(record.bytes.begin(), record.bytes.end());
    return &packet_;
  }
  return nullptr;
}

std::unique_ptr<PacketSource> FileReplay::packets() {
  rewind();
  if (!reader_) return std::make_unique<PacketList>(std::vector<Packet>());
  return std::make_unique<Packets>(*this);
}

LaneSource FileReplay::lanes() {
  rewind();
  return [this] { return until_damage([this] { return lanes_ ? lanes_->next() : std::nullopt; }); };
}

trace::InputFile FileReplay::waveform() {
  rewind();
  if (!waveform_) throw InputError(printable(path_) + ": it no longer holds a waveform");
  return std::move(*waveform_);
}

std::vector<std::string> FileReplay::notices() const {
  std::vector<std::string> lines;
  lines.reserve(remarks_.size());
  for (const auto& [remark, frames] : remarks_)
    lines.push_back(fmt::format("{}: {} of its frames {}", printable(path_), frames, remark));
  return lines;
}

trace::Metadata FileReplay::metadata() const {
  if (!reader_) return {};
  if (!surveyed_) surveyed_ = trace::survey(path_);
  return surveyed_.value_or(reader_->metadata());
}

double FileReplay::share_read() const {
  return lanes_ ? lanes_->file().share_read() : reader_ ? reader_->file().share_read() : 0;
}

}  // namespace ibscope::sim
