#include "wiring.hpp"

#include <cmath>
#include <limits>

namespace ibscope::placer {

std::vector<Wire> shortest_wires(const Design& design, const Places& places) {
  struct Loose {
    Pin pin;
    Point at;
    Pin nearest;
    float away;
  };
  std::vector<Wire> wires;
  std::vector<Loose> loose;
  for (const Net& net : design.nets) {
    for (const Pin pin : net.pins) {
      loose.push_back({pin, pin.at(places), pin, std::numeric_limits<float>::max()});
    }
    Loose joined = loose.front();
    loose.front() = loose.back();
    loose.pop_back();
    while (!loose.empty()) {
      Loose* next = loose.data();
      for (Loose& one : loose) {
        if (const float away = distance(one.at, joined.at); away < one.away) {
          one.away = away;
          one.nearest = joined.pin;
        }
        if (one.away < next->away) next = &one;
      }
      joined = *next;
      wires.emplace_back(joined.nearest, joined.pin);
      *next = loose.back();
      loose.pop_back();
    }
  }
  return wires;
}

float total_length(const std::vector<Wire>& wires, const Places& places) {
  double total = 0;
  for (const auto& [a, b] : wires) total += distance(a.at(places), b.at(places));
  return static_cast<float>(total);
}

Field wire_demand(const Design& design, const std::vector<Wire>& wires, const Places& places) {
  Field demand(design);
  for (const auto& [a, b] : wires) {
    const Point from = a.at(places), to = b.at(places);
    const float length = distance(from, to);
    const int parts = 1 + static_cast<int>(length / 2);
    for (int part = 0; part < parts; ++part) {
      const float along = (static_cast<float>(part) + 0.5F) / static_cast<float>(parts);
      demand.add({std::lerp(from.x, to.x, along), std::lerp(from.y, to.y, along)},
                 length / static_cast<float>(parts));
    }
    demand.add(from, 0.5F);
    demand.add(to, 0.5F);
  }
  return demand.blurred();
}

}  // namespace ibscope::placer
