#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "ualink/cycle.hpp"
#include "waves/fst.hpp"
#include "waves/vcd_header.hpp"

namespace ibscope::sim {

// UPLI in a VCD or FST file, sampled as a flip-flop would: the values from just before each rising
// edge of the clock. One pass, in bounded memory.
class Waveform {
 public:
  static bool holds_one(trace::InputFile& file);

  // `path` names the file, which FST needs to open again. Throws InputError.
  Waveform(trace::InputFile file, const std::string& path, const SignalMap& map);

  // As CycleSource::next(). Throws DamagedFile.
  const Cycle* next();

  // What the user should know of the part that has been read.
  [[nodiscard]] std::vector<std::string> notices() const;
  [[nodiscard]] TapFacts facts() const;
  [[nodiscard]] const trace::InputFile& file() const { return words_.file(); }

 private:
  struct Levels {
    Cycle ones;
    Cycle strange;  // A wire is set where it is X or Z
    char clock = 'x';
  };
  struct Sighting {
    std::uint64_t first_ns = 0;
    std::uint64_t count = 0;
  };

  trace::InputFile open(trace::InputFile file, const std::string& path);
  void take(std::string_view word);
  void take_command(std::string_view word);
  void take_odd_value();
  void take_change(std::string_view code, std::string_view value);
  void change(std::string_view code, std::string_view value);
  // Ends the current time. True if cycle_ is one to give out.
  bool settle();
  bool sample();
  bool is_known(std::size_t signal, std::uint32_t valid_ports);
  void check_valid_bits(std::size_t signal);
  void note_strange(std::size_t signal);
  // To the time that the text gives. True if cycle_ is one to give out.
  bool advance(std::string_view text);
  [[noreturn]] void fail_as_cut_off() const;

  std::optional<FstText> fst_;
  VcdWords words_;
  VcdHeader header_;
  std::unordered_multimap<std::string_view, const Binding*> by_code_;
  Cycle::Signals connected_;
  std::array<std::uint32_t, upli::kSignals.size()> ever_known_ports_{};  // Of valid bits
  bool may_lack_beats_ = false;
  Levels settled_, changing_;
  std::string value_;
  std::optional<VcdTime> time_;
  bool starts_at_zero_ = false;
  std::uint64_t now_ns_ = 0;
  std::uint64_t edges_ = 0;
  std::uint64_t valid_cycles_ = 0;
  bool is_in_list_ = false;  // After $dumpvars or the like
  bool closes_lists_ = false;
  bool has_shared_lines_ = false;  // A change has followed something else in its line
  bool has_ended_ = false;
  bool told_end_ = false;
  Cycle cycle_;
  std::map<std::size_t, Sighting> strange_signals_;
  std::optional<std::uint64_t> dump_off_ns_;
};

}  // namespace ibscope::sim
