#include "spreader.hpp"

#include <algorithm>
#include <cmath>

#include "block_sites.hpp"

namespace ibscope::placer {
namespace {

class Forces {
 public:
  Forces(const Design& design, const Room& room, const Timing& timing)
      : design_(design), room_(room), timing_(timing), blocks_(design), obstacles_(design) {
    for (int y = 0; y < design.height; ++y) {
      for (int x = 0; x < design.width; ++x) obstacles_(x, y) = 1;
    }
    for (const Point site : design.sites_of(Kind::kLogic)) {
      obstacles_(static_cast<int>(site.x), static_cast<int>(site.y)) = 0;
    }
  }

  BlockSites& blocks() { return blocks_; }
  // The share of all claims that found no room at the last call of `slopes`.
  float overflow() const { return overflow_; }

  // They hold until the next call.
  void charge_tolls(const Tolls& tolls, const std::vector<Wire>& wires, const Places& places) {
    tolled_.clear();
    for (const auto& [a, b] : wires) {
      const Point from = a.at(places), to = b.at(places);
      const Point per_tile = tolls.per_tile(from, to);
      if (per_tile.x + per_tile.y > 0.02F)
        tolled_.push_back({a, b, per_tile, tolls.slope(from, to)});
    }
  }

  // Of the cost, each divided by how stiffly its group is held.
  Places slopes(const Places& places, float repulsion) {
    slopes_.assign(places.size(), {});
    stiffness_.assign(places.size(), 0.1F);
    const float smoothness = 0.5F * std::pow(30.0F, overflow_ - 0.1F);
    for (const Net& net : design_.nets) pull_net(net, places, smoothness);
    pull_late_sinks(places, smoothness);
    pull_tolled(places, smoothness);
    pull_blocks(places, repulsion);
    repel(places, repulsion);
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (const auto axis : kAxes) slopes_[i].*axis /= stiffness_[i];
    }
    return slopes_;
  }

 private:
  struct Tolled {
    Pin a, b;
    Point per_tile, slope;
  };

  void pull_pair(Pin a, Pin b, const Places& places, Point weight, float smoothness) {
    for (const auto axis : kAxes) {
      const float apart = a.at(places).*axis - b.at(places).*axis;
      const float force = weight.*axis * apart / std::sqrt(apart * apart + smoothness * smoothness);
      slopes_[a.group].*axis += force;
      slopes_[b.group].*axis -= force;
    }
    for (const Pin pin : {a, b}) stiffness_[pin.group] += std::max(weight.x, weight.y);
  }

  // On the edges of its bounding box, made smooth. A tree over many pins is longer than those.
  void pull_net(const Net& net, const Places& places, float smoothness) {
    const std::size_t pins = net.pins.size();
    if (pins == 2) pull_pair(net.pins[0], net.pins[1], places, {1, 1}, smoothness);
    if (pins <= 2) return;
    const float weight = std::max(1.0F, 0.45F * std::sqrt(static_cast<float>(pins)));
    shares_.resize(pins);
    along_.resize(pins);
    for (const auto axis : kAxes) {
      for (std::size_t i = 0; i < pins; ++i) along_[i] = net.pins[i].at(places).*axis;
      const auto [least, most] = std::ranges::minmax(along_);
      for (const auto& [edge, side] : {std::pair{least, -1.0F}, {most, 1.0F}}) {
        float sum = 0;
        for (std::size_t i = 0; i < pins; ++i) {
          sum += shares_[i] = std::exp(std::max(side * (along_[i] - edge) / smoothness, -30.0F));
        }
        for (std::size_t i = 0; i < pins; ++i) {
          slopes_[net.pins[i].group].*axis += side * weight * shares_[i] / sum;
        }
      }
    }
    for (const Pin pin : net.pins)
      stiffness_[pin.group] += std::min(1.0F, 3 * weight / static_cast<float>(pins));
  }

  void pull_late_sinks(const Places& places, float smoothness) {
    const float ns_per_tile = (wire_ns(10) - wire_ns(0)) / 10;
    for (std::size_t i = 0; i < design_.sinks.size(); ++i) {
      const float weight = timing_.prices()[i] * ns_per_tile;
      if (weight < 0.01F) continue;
      const Sink& sink = design_.sinks[i];
      const Pin driver = design_.nets[sink.net].driver;
      if (driver.group != sink.pin.group)
        pull_pair(driver, sink.pin, places, {weight, weight}, smoothness);
    }
  }

  // A wire with a toll grows shorter, and moves to where the toll is lower.
  void pull_tolled(const Places& places, float smoothness) {
    for (const auto& [a, b, per_tile, slope] : tolled_) {
      pull_pair(a, b, places, per_tile, smoothness);
      for (const auto axis : kAxes) {
        for (const Pin pin : {a, b}) slopes_[pin.group].*axis += slope.*axis / 2;
      }
    }
  }

  void pull_blocks(const Places& places, float repulsion) {
    const float spring = 8 * repulsion;
    for (const auto& [group, site] : blocks_.chosen()) {
      for (const auto axis : kAxes)
        slopes_[group].*axis += spring * (places[group].*axis - site.*axis);
      stiffness_[group] += spring;
    }
  }

  void repel(const Places& places, float repulsion) {
    Field density = room_.density(places);
    float over = 0, all = 0;
    for (int y = 0; y < design_.height; ++y) {
      for (int x = 0; x < design_.width; ++x) {
        all += density(x, y);
        density(x, y) += obstacles_(x, y);
        over += std::max(0.0F, density(x, y) - 1);
      }
    }
    overflow_ = over / all;
    const Field potential = density.potential();
    for (int i = 0; i < std::ssize(places); ++i) {
      const auto columns = static_cast<int>(design_.groups[i].tiles.size());
      for (int column = 0; column < columns; ++column) {
        const float charge = repulsion * room_.of(i) / static_cast<float>(columns);
        const Point slope = potential.slope(Pin{i, column}.at(places));
        for (const auto axis : kAxes) slopes_[i].*axis += charge * slope.*axis;
        stiffness_[i] += charge;
      }
    }
  }

  const Design& design_;
  const Room& room_;
  const Timing& timing_;
  BlockSites blocks_;
  Field obstacles_;
  float overflow_ = 1;
  std::vector<Tolled> tolled_;
  Places slopes_;
  std::vector<float> stiffness_, shares_, along_;
};

double apart(const Places& a, const Places& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (const auto axis : kAxes) sum += std::pow(a[i].*axis - b[i].*axis, 2);
  }
  return std::sqrt(sum);
}

}  // namespace

Places spread(const Design& design, Room& room, Timing& timing, Tolls& tolls,
              std::mt19937& random) {
  constexpr int kSteps = 1000;
  constexpr float kFirstRepulsion = 0.003F, kLastRepulsion = 60;
  const Point last{static_cast<float>(design.width - 1), static_cast<float>(design.height - 1)};

  Places places(design.groups.size());
  std::normal_distribution<float> noise;
  for (Point& place : places) place = {last.x / 2 + noise(random), last.y / 2 + noise(random)};

  // Nesterov's method, with the length of a step taken from how fast the slopes change.
  Forces forces(design, room, timing);
  Places ahead = places, was_ahead, old_slopes;
  float length = 0.1F;
  for (int step = 0; step < kSteps; ++step) {
    const float done = static_cast<float>(step) / static_cast<float>(kSteps);
    if (step % 5 == 0) forces.blocks().choose(places);
    // In a heap, lengths say nothing yet about delay or crowding.
    if (step % 5 == 0 && forces.overflow() < 0.7F) timing.update(places);
    if (step % 10 == 0 && forces.overflow() < 0.6F) {
      const std::vector<Wire> wires = shortest_wires(design, places);
      room.adapt(wires, places);
      if (forces.overflow() < 0.5F) {
        tolls.update(wires, places);
        forces.charge_tolls(tolls, wires, places);
      }
    }

    const Places slopes =
        forces.slopes(ahead, kFirstRepulsion * std::pow(kLastRepulsion / kFirstRepulsion, done));
    if (step > 0) {
      const auto fitting =
          static_cast<float>(apart(ahead, was_ahead) / (apart(slopes, old_slopes) + 1e-9));
      length = std::min(1.2F * length, fitting);
    }
    was_ahead = ahead;
    old_slopes = slopes;
    const float momentum = std::min(0.99F, static_cast<float>(step) / static_cast<float>(step + 3));
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto beyond =
          static_cast<float>(std::max<std::size_t>(design.groups[i].tiles.size(), 1) - 1);
      const Point most{std::max(last.x - beyond, 0.0F), last.y};
      for (const auto axis : kAxes) {
        const float next = std::clamp(ahead[i].*axis - length * slopes[i].*axis, 0.0F, most.*axis);
        ahead[i].*axis = std::clamp(next + momentum * (next - places[i].*axis), 0.0F, most.*axis);
        places[i].*axis = next;
      }
    }
  }
  for (const auto& [group, site] : forces.blocks().chosen()) places[group] = site;
  return places;
}

}  // namespace ibscope::placer
