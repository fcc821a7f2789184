#pragma once

#include <deque>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "probe/frames.hpp"
#include "probe/probe_file.hpp"
#include "waves/sampler.hpp"

namespace ibscope::probe {

// The frames that a probe makes of a VCD or FST file. It does for a waveform what probe_channel,
// probe_stream and probe_arbiter do in a design, except that it has room for all that waits.
class Waveform {
 public:
  // `path` names the file, which FST needs to open again. Throws InputError.
  Waveform(trace::InputFile file, const std::string& path, ProbeFile probe);

  // With the waveform's widths, and without the optional signals that it lacks.
  [[nodiscard]] const ProbeFile& probe() const { return probe_; }
  [[nodiscard]] const Description& description() const { return *description_; }
  // By each signal's name, as the waveform declares it, such as "[31:2]".
  [[nodiscard]] const std::map<std::string, std::string>& dimensions() const { return dimensions_; }

  // As FrameSource::next(). Throws DamagedFile, once the frames before the damage have been given.
  const Frame* next();

  // These tell of the part that has been read.
  [[nodiscard]] std::uint64_t now_ns() const { return sampler_.now_ns(); }
  [[nodiscard]] bool has_all_frames() const { return sampler_.is_complete() && !may_lack_frames_; }
  // Those that the end of the file cut off. Their gaps come last.
  [[nodiscard]] std::uint64_t unfinished_packets() const { return unfinished_packets_; }
  [[nodiscard]] std::vector<std::string> notices() const;
  [[nodiscard]] const trace::InputFile& file() const { return sampler_.file(); }

 private:
  struct Stream {
    bool is_in_packet = false;
    Frame* frame = nullptr;  // In `waiting_`. Null while the rest of the packet is left out
  };
  struct Sighting {
    std::uint64_t first_ns = 0;
    std::uint64_t count = 0;
  };

  void connect();
  void require_signals() const;
  void read_edge();
  void take(const sim::WaveSampler::Edge& edge);
  void give_up(std::size_t number, std::string_view why);
  void note_unknown_control(const Wires& wires);
  bool is_in_reset();
  // Nothing if that is not known.
  std::optional<bool> is_valid(const WiredChannel& wired);
  void go_down(std::uint64_t time_ns);
  Frame& start_frame(std::size_t number);
  void add_beat(const WiredChannel& wired, const Wires& data, Stream& stream);
  static void end_frame(Stream& stream);
  // The frame ends, and the rest of the packet is left out.
  static void end_packet(Stream& stream, Ending ending);
  // The wire of the current edge: 0, 1, or nothing for X and Z.
  [[nodiscard]] std::optional<bool> level(const Wires& wires, std::uint32_t bit = 0) const;
  [[nodiscard]] bool has_unknown(const Wires& wires, std::uint32_t from, std::uint32_t bits) const;
  // For the notices.
  void note(std::string what, std::uint64_t time_ns);

  ProbeFile probe_;
  sim::WaveSampler sampler_;
  const Description* description_ = nullptr;
  std::map<std::string, std::string> dimensions_;
  std::vector<std::string> absent_;  // Optional signals and channels

  std::deque<sim::WaveSampler::Edge> read_ahead_;
  const sim::WaveSampler::Edge* edge_ = nullptr;
  std::vector<Stream> streams_;  // One for each channel
  std::vector<bool> was_known_;  // For each wire of a `when` or the reset: it has been 0 or 1
  std::deque<Frame> waiting_;    // For the end of the first, if that is an open packet
  std::size_t waiting_bytes_ = 0;
  Frame given_;
  std::exception_ptr damage_;
  bool has_ended_ = false;
  bool was_in_reset_ = true;
  std::uint64_t pauses_ = 0;
  std::uint64_t last_edge_ns_ = 0;
  std::uint64_t unfinished_packets_ = 0;

  std::map<std::string, Sighting> sightings_;
  bool may_lack_frames_ = false;
  bool has_frames_ = false;
  bool has_left_reset_ = false;
};

}  // namespace ibscope::probe
