#include "link/file_replay.hpp"

#include <fmt/core.h>

#include <utility>

#include "ibscope/text.hpp"
#include "ualink/frames.hpp"

namespace ibscope::sim {

class FileReplay::Source final : public PacketSource {
 public:
  explicit Source(FileReplay& replay) : replay_(replay) {}

  Packet* next() override {
    if (replay_.first_) return std::exchange(replay_.first_, nullptr);
    try {
      return replay_.read_packet();
    } catch (const trace::DamagedFile& damage) {
      replay_.fault_ = damage.what();
      return nullptr;
    }
  }

 private:
  FileReplay& replay_;
};

class FileReplay::Samples final : public CycleSource {
 public:
  explicit Samples(FileReplay& replay) : replay_(replay) {}

  const Cycle* next() override {
    try {
      return replay_.waveform_ && replay_.fault_.empty() ? replay_.waveform_->next() : nullptr;
    } catch (const trace::DamagedFile& damage) {
      replay_.fault_ = damage.what();
      return nullptr;
    }
  }

 private:
  FileReplay& replay_;
};

FileReplay::FileReplay(std::string path, SignalMap signals)
    : path_(std::move(path)), signals_(std::move(signals)) {
  open();
}

void FileReplay::open() {
  trace::InputFile file(path_);
  reader_.reset();
  lanes_.reset();
  waveform_.reset();
  fault_.clear();
  foreign_frames_ = 0;
  if (Waveform::holds_one(file)) {
    waveform_.emplace(std::move(file), path_, signals_);
    return;
  }
  if (trace::looks_like_text(file.peek(64))) {
    lanes_.emplace(std::move(file));
    return;
  }
  reader_.emplace(std::move(file), trace::Links::kTapped);
  reader_->skip_checks();
  first_ = read_packet();
  if (first_ == nullptr && foreign_frames_ != 0)
    throw InputError(fmt::format("{}: none of its frames is InfiniBand or UPLI", printable(path_)));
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
    if (!carrier_) carrier_ = record.carrier;
    if (carrier_ != record.carrier)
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
  return std::make_unique<Source>(*this);
}

std::unique_ptr<CycleSource> FileReplay::cycles() {
  if (!waveform_) return cycles_of(packets());
  rewind();
  return std::make_unique<Samples>(*this);
}

std::unique_ptr<Stimulus> FileReplay::stimulus(const LinkOptions& options, std::uint64_t seed) {
  if (holds_upli())
    throw InputError(printable(path_) + ": it holds UALink, and this board taps InfiniBand");
  if (!holds_lanes()) return transmit_packets(options, seed, [this] { return packets(); });
  return transmit_lanes(options.speed, [this]() -> LaneSource {
    rewind();
    return [this]() -> std::optional<trace::LaneRow> {
      try {
        return lanes_ ? lanes_->next() : std::nullopt;
      } catch (const trace::DamagedFile& damage) {
        fault_ = damage.what();
        return std::nullopt;
      }
    };
  });
}

std::vector<std::string> FileReplay::notices() const {
  if (waveform_) return waveform_->notices();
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
  if (waveform_) return waveform_->file().share_read();
  return lanes_ ? lanes_->file().share_read() : reader_ ? reader_->file().share_read() : 0;
}

}  // namespace ibscope::sim
