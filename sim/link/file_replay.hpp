#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ibscope/trace/lane_reader.hpp"
#include "ibscope/trace/reader.hpp"
#include "link/stimulus.hpp"
#include "ualink/waveform.hpp"

namespace ibscope::sim {

// A packet file, a lane file or a waveform, for the link to carry. It must outlive what it gives
// out.
//
// Damage in the middle of the file ends the replay there, so that what came before is recorded.
class FileReplay {
 public:
  // Throws InputError if not even the first packet or row can be read.
  explicit FileReplay(std::string path, SignalMap signals = {});

  [[nodiscard]] bool holds_lanes() const { return lanes_.has_value(); }
  [[nodiscard]] bool holds_waveform() const { return waveform_.has_value(); }
  [[nodiscard]] bool holds_upli() const { return waveform_ || carrier_ == Carrier::kUpli; }
  // Throws InputError for UPLI.
  std::unique_ptr<Stimulus> stimulus(const LinkOptions& options, std::uint64_t seed);
  // From the start of the file. Not for lane files.
  std::unique_ptr<PacketSource> packets();
  // The same for UPLI.
  std::unique_ptr<CycleSource> cycles();
  [[nodiscard]] TapFacts facts() const { return waveform_ ? waveform_->facts() : TapFacts(); }
  [[nodiscard]] std::vector<std::string> notices() const;
  // What a packet file says about itself: all of it, or of a pipe as much as has been read.
  [[nodiscard]] trace::Metadata metadata() const;
  // Whether the packets so far have passed a gap or the end of a segment.
  [[nodiscard]] bool has_passed_a_break() const {
    return reader_ && reader_->metadata().has_breaks;
  }

  // Why the replay ended before the file did; empty if it did not.
  [[nodiscard]] const std::string& fault() const { return fault_; }
  [[nodiscard]] double share_read() const;

 private:
  class Source;
  class Samples;

  void open();
  void rewind();
  Packet* read_packet();

  std::string path_;
  SignalMap signals_;
  std::optional<Waveform> waveform_;
  std::optional<Carrier> carrier_;  // Of the first packet
  std::optional<trace::Reader> reader_;
  std::optional<trace::LaneReader> lanes_;
  Packet packet_;
  Packet* first_ = nullptr;
  mutable std::optional<trace::Metadata> surveyed_;
  std::uint64_t foreign_frames_ = 0;
  bool used_ = false;
  std::string fault_;
};

}  // namespace ibscope::sim
