#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ibscope/trace/input_file.hpp"
#include "waves/fst.hpp"
#include "waves/interface.hpp"
#include "waves/vcd_time.hpp"
#include "waves/vcd_words.hpp"

namespace ibscope::sim {

// Whether it is a VCD or an FST file.
bool holds_waveform(trace::InputFile& file);

// The levels of numbered wires. Wire n is bit n % 32 of word n / 32.
struct WireLevels {
  std::vector<std::uint32_t> ones;
  std::vector<std::uint32_t> unknown;  // X or Z
};

// Samples an interface in a VCD or FST file as flip-flops would: it gives the levels from just
// before each rising edge of the clock. It reads the file once, in bounded memory.
class WaveSampler {
 public:
  struct Edge {
    std::uint64_t time_ns = 0;
    std::uint64_t number = 0;  // Rising edges before this one
    std::uint64_t pauses = 0;  // How often the dump was switched off before it
    WireLevels levels;
  };

  // Reads the declarations, and finds the interface. `path` names the file, which the FST reader
  // opens again. Throws InputError.
  WaveSampler(trace::InputFile file, const std::string& path, WaveInterface wanted);

  // Signals have the numbers that they have in the WaveInterface.
  [[nodiscard]] bool has(std::size_t signal) const { return is_whole(found_.variables[signal]); }
  // These two throw InputError for a signal that is no wires, or lacks the bits that are asked for.
  [[nodiscard]] std::uint32_t width(std::size_t signal) const;
  [[nodiscard]] WaveVector vector_of(std::size_t signal, std::size_t part) const;
  [[noreturn]] void refuse_as_missing(std::span<const std::size_t> signals) const {
    found_.refuse_as_missing(wanted_, signals);
  }
  [[nodiscard]] std::string label(std::size_t signal) const {
    return wanted_.signals[signal].label();
  }
  [[nodiscard]] const std::string& scope() const { return found_.scope; }
  // Puts a signal on the wires from `first_wire` on. Call it before next(). Throws InputError
  // unless the waveform has that many copies of the signal's bits, if the signal says how many.
  void connect(std::size_t signal, std::uint32_t first_wire, std::uint32_t copies = 1);

  // Null at the end. Throws DamagedFile.
  const Edge* next();

  // These tell of the part that has been read.
  [[nodiscard]] std::uint64_t now_ns() const { return now_ns_; }
  [[nodiscard]] std::uint64_t edges() const { return edges_; }
  // From the clock's first rising edge to its second. 0 before that.
  [[nodiscard]] std::uint64_t period_ps() const { return period_ps_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  // It starts at time 0, and dumping was never turned off.
  [[nodiscard]] bool is_complete() const { return starts_at_zero_ && !dump_off_ns_; }
  // What the user should know, without the file's name.
  [[nodiscard]] std::vector<std::string> notices() const;
  [[nodiscard]] const trace::InputFile& file() const { return words_.file(); }

 private:
  // Bits of a variable that are all of a signal, or a part of it.
  struct Binding {
    std::size_t signal;
    std::uint32_t first_wire;
    VariableBits from;
  };
  struct State {
    WireLevels levels;
    char clock = 'x';
  };

  trace::InputFile open(trace::InputFile file, const std::string& path);
  // The lowest first.
  [[nodiscard]] std::vector<VariableBits> bits_of(std::size_t signal) const;
  void take(std::string_view word);
  void take_command(std::string_view word);
  void take_odd_value();
  void take_change(std::string_view code, std::string_view value);
  void change(std::string_view code, std::string_view value);
  // Both end the current time, and are true if the clock rose at it.
  bool advance_to(std::string_view time_text);
  bool settle();
  [[noreturn]] void fail_as_cut_off() const;

  std::optional<FstText> fst_;
  VcdWords words_;
  WaveInterface wanted_;
  FoundInterface found_;
  std::optional<TimeScale> time_scale_;
  VcdCodes codes_;
  std::deque<Binding> bindings_;
  std::unordered_multimap<std::string_view, const Binding*> by_code_;

  State settled_;   // Before the current time
  State changing_;  // With the changes at the current time that have been read
  Edge edge_;
  std::string value_;
  std::optional<VcdTime> time_;
  std::uint64_t now_ns_ = 0;
  std::uint64_t edges_ = 0;
  VcdTime first_edge_time_ = 0;
  std::uint64_t period_ps_ = 0;
  std::optional<std::uint64_t> dump_off_ns_;
  std::uint64_t pauses_ = 0;
  bool starts_at_zero_ = false;
  bool is_in_list_ = false;        // After $dumpvars or the like
  bool closes_lists_ = false;      // This file has ended such a list with $end
  bool has_shared_lines_ = false;  // A change has followed something else in its line
  bool has_ended_ = false;
};

}  // namespace ibscope::sim
