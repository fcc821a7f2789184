#include "source/file_replay.hpp"

#include <fmt/format.h>

#include <utility>

#include "front_end.hpp"
#include "ibscope/text.hpp"
#include "waves/sampler.hpp"

namespace ibscope::sim {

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

FileReplay::FileReplay(std::string path) : path_(std::move(path)) { open(); }

void FileReplay::open() {
  trace::InputFile file(path_);
  reader_.reset();
  lanes_.reset();
  waveform_.reset();
  fault_.clear();
  foreign_frames_ = 0;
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
  if (first_ != nullptr || foreign_frames_ == 0) return;
  std::vector<std::string_view> known;
  for (const FrontEnd* const one : front_ends()) known.push_back(one->tapped);
  throw InputError(
      fmt::format("{}: none of its frames is {}", printable(path_), fmt::join(known, " or ")));
}

// The first run takes the file as it was opened, since a pipe cannot be opened twice.
void FileReplay::rewind() {
  if (std::exchange(used_, true)) open();
}

Packet* FileReplay::read_packet() {
  while (const trace::Entry* const entry = reader_->next()) {
    const Record& record = entry->record;
    if (!record.is_packet()) continue;
    if (record.carrier == Carrier::kOther) {
      ++foreign_frames_;
      continue;
    }
    if (record.bytes.size() < record.original_length) {
      reader_->file().fail(
          fmt::format("frame {} has only {} of its {} bytes, so it cannot be replayed",
                      entry->frame, record.bytes.size(), record.original_length));
    }
    if (!protocol_) protocol_ = record.protocol;
    if (protocol_ != record.protocol)
      reader_->file().fail(
          fmt::format("frame {} has another protocol than the first", entry->frame));
    packet_ = {record.kind, record.dir, record.has(hw::Error::kEbp), record.time_ns,
               std::move(packet_.bytes)};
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
  if (foreign_frames_ == 0) return {};
  return {fmt::format("{}: {} of its frames are of another protocol, and were not replayed",
                      printable(path_), foreign_frames_)};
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
