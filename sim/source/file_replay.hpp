#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/trace/reader.hpp"
#include "link/lane_reader.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {

// A packet file, a lane file or a waveform, for the link to carry. It must outlive what it gives
// out.
//
// Damage in the middle of the file ends the replay there, so that what came before is recorded.
class FileReplay {
 public:
  enum class Format : std::uint8_t { kPackets, kLanes, kWaveform };

  // Throws InputError if not even the first packet or row can be read.
  //
  // A capture may have a network's frames beside the packets of a link of its own. Then those
  // packets are replayed, unless the frames are `wanted`.
  explicit FileReplay(std::string path, std::optional<hw::Protocol> wanted = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Format format() const { return format_; }
  // Of the packets that are replayed, if there are any.
  [[nodiscard]] std::optional<hw::Protocol> protocol() const { return protocol_; }

  // Of a packet file, if it has one.
  [[nodiscard]] const protocol::Description* description() const {
    return reader_ ? reader_->metadata().description : nullptr;
  }
  // Whether the packets of that record are among those that are replayed.
  [[nodiscard]] bool replays(const Record& record) const;

  // One of these fits the format. Each call starts at the beginning of the file.
  std::unique_ptr<PacketSource> packets();
  LaneSource lanes();
  trace::InputFile waveform();

  // Gives what `read` gives. If the file is damaged, that is noted, and the result is empty.
  template <typename Read>
  auto until_damage(Read read) -> decltype(read()) {
    try {
      if (fault_.empty()) return read();
    } catch (const trace::DamagedFile& damage) {
      fault_ = damage.what();
    }
    return {};
  }
  // Why the replay ended before the file did; empty if it did not.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  [[nodiscard]] std::vector<std::string> notices() const;
  // What a packet file says about itself: all of it, or of a pipe as much as has been read.
  [[nodiscard]] trace::Metadata metadata() const;
  // Whether the packets so far have passed a gap or the end of a segment.
  [[nodiscard]] bool has_passed_a_break() const {
    return reader_ && reader_->metadata().has_breaks;
  }
  // Of a packet file or a lane file.
  [[nodiscard]] double share_read() const;

 private:
  class Packets;

  void open();
  void rewind();
  [[nodiscard]] hw::Protocol choose_protocol(const trace::Entry& first) const;
  Packet* read_packet();

  std::string path_;
  std::optional<hw::Protocol> wanted_;
  Format format_ = Format::kPackets;
  std::optional<hw::Protocol> protocol_;
  std::optional<trace::Reader> reader_;
  std::optional<LaneReader> lanes_;
  std::optional<trace::InputFile> waveform_;
  Packet packet_;
  Packet* first_ = nullptr;
  mutable std::optional<trace::Metadata> surveyed_;
  std::map<std::string_view, std::uint64_t> remarks_;  // On how many frames each was made
  bool used_ = false;
  std::string fault_;
};

}  // namespace ibscope::sim
