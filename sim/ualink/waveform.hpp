#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "ualink/cycle.hpp"
#include "ualink/signal_map.hpp"
#include "waves/sampler.hpp"

namespace ibscope::sim {

// The cycles of a UPLI interface in a VCD or FST file.
class Waveform {
 public:
  // `path` names the file, which FST needs to open again. Throws InputError.
  Waveform(trace::InputFile file, const std::string& path, const SignalMap& map);

  // As CycleSource::next(). Throws DamagedFile.
  const Cycle* next();

  // What the user should know of the part that has been read.
  [[nodiscard]] std::vector<std::string> notices() const;
  [[nodiscard]] TapFacts facts() const;
  // Of the signals that the user has added. Null if there are none.
  [[nodiscard]] const protocol::Description* description() const { return description_; }
  [[nodiscard]] const trace::InputFile& file() const { return sampler_.file(); }

 private:
  struct Sighting {
    std::uint64_t first_ns = 0;
    std::uint64_t count = 0;
  };

  void connect(std::size_t signal, std::size_t valid_signal);
  void connect_added(const SignalMap& map);
  // Fills cycle_. True if anything in it is valid.
  bool sample(const WaveSampler::Edge& edge);
  bool is_known(std::size_t signal, std::uint32_t valid_ports);
  void check_valid_bits(std::size_t signal);
  void note_unknown(std::size_t signal);

  WaveSampler sampler_;
  const protocol::Description* description_ = nullptr;
  Cycle::Signals connected_;
  std::vector<std::string_view> absent_signals_;  // Those that the user is told of
  Cycle cycle_;
  Cycle unknown_wires_;  // A wire is set where that of cycle_ is X or Z
  std::map<std::size_t, Sighting> unknown_signals_;
  std::array<std::uint32_t, upli::kSignals.size()> ever_known_ports_{};  // Of valid bits
  bool may_lack_beats_ = false;
  bool has_valid_cycle_ = false;
  bool told_end_ = false;
};

}  // namespace ibscope::sim
