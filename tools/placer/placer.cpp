#include "placer.hpp"

#include <ostream>

#include "annealer.hpp"
#include "spreader.hpp"
#include "wiring.hpp"

namespace ibscope::placer {

// Each bit of a register is an end, so there are far fewer different paths than this.
constexpr std::size_t kLoggedPaths = 5000;

void place(std::istream& description, float period_ns, unsigned seed, std::ostream& places,
           std::ostream& log) {
  const Design design = read_design(description);
  std::mt19937 random(seed);
  Room room(design);
  Timing timing(design, period_ns);
  Tolls tolls(design);
  Layout layout(design, room, spread(design, room, timing, tolls, random));
  anneal(design, room, timing, tolls, layout, random);

  const Places& at = layout.places();
  for (int i = 0; i < std::ssize(at); ++i) {
    places << at[i].x << ' ' << at[i].y << ' ' << layout.position(i) << '\n';
  }
  log << "Placed with " << total_length(shortest_wires(design, at), at) << " tiles of wire, up to "
      << tolls.busiest() << " wires one way through a tile, and paths of up to "
      << timing.longest_ns(at) << " ns\n";
  for (const auto& [ns, nets] : timing.latest_paths(kLoggedPaths)) {
    log << "path " << ns;
    for (const int net : nets) log << ' ' << net;
    log << '\n';
  }
}

}  // namespace ibscope::placer
