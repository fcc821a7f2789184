#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/setup.hpp"
#include "ibscope/protocol/probe.hpp"
#include "waves/wiring.hpp"

// A probe file, as docs/guide/probes.md describes it.
namespace ibscope::probe {

// Wires that the file names for one purpose.
struct Wires {
  // Throws InputError with the place.
  [[noreturn]] void refuse(std::string_view cause) const;

  sim::Wiring wiring;
  std::string place;         // FILE:LINE
  bool is_optional = false;  // A design may lack them
  std::uint32_t bits = 0;    // Once the widths are known
  // In a waveform: its number among the sampler's signals, and its place among the sampled wires.
  std::size_t signal = 0;
  std::uint32_t first_wire = 0;
};

struct WiredChannel {
  // Calls `visit` with each of its Wires, `when` first.
  template <typename Self, typename Visitor>
  static void for_each_wires(Self& channel, Visitor visit) {
    for (auto& one : channel.when) visit(one);
    for (auto& one : channel.fields) visit(one);
    for (auto* one : {&channel.data, &channel.keep, &channel.last}) {
      if (*one) visit(**one);
    }
  }

  Channel channel;  // Its fields have their bits and places once the widths are known
  std::vector<Wires> when;
  std::vector<Wires> fields;  // One for each of the channel's
  std::optional<Wires> data;
  std::optional<Wires> keep;
  std::optional<Wires> last;
  bool is_optional = false;  // It is left out for a design that lacks its first `when`
  std::string place;
};

struct ProbeFile {
  // The file or the ready probe that `names.probe` names. Throws InputError with file and line.
  static ProbeFile load(const sim::SignalNames& names);

  // Calls `visit` with each of its Wires, the clock last.
  template <typename Self, typename Visitor>
  static void for_each_wires(Self& file, Visitor visit) {
    for (auto& channel : file.channels) WiredChannel::for_each_wires(channel, visit);
    if (file.reset) visit(*file.reset);
    visit(file.clock);
  }

  // Once each Wires has its bits: leaves out those that have none, checks the widths of the rest,
  // and lays the fields out. Throws InputError.
  void settle_widths();
  // The same without a design to ask. What the file leaves open gets a usual width.
  void assume_widths();
  [[nodiscard]] Layout layout() const;
  // Throws InputError if its text is too long for a ROM.
  [[nodiscard]] const Description& describe(const Layout& layout) const;

  std::string path;
  std::string name;
  std::string scope;
  Wires clock;
  std::optional<Wires> reset;  // High while the bus is in reset
  std::optional<hw::Protocol> carried;
  std::vector<WiredChannel> channels;
};

}  // namespace ibscope::probe
