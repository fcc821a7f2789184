#include "timing.hpp"

#include <cmath>
#include <functional>
#include <stdexcept>

namespace ibscope::placer {
namespace {

// The router's wires are often slower than wire_ns, so paths aim well below the period.
constexpr float kGoalShare = 0.81F;
// Higher prices give shorter paths on paper, but in clusters that are too tight to be routed.
constexpr float kMostAtAnEnd = 4000;
// The price of a comparison's one result is shared among the hundreds of wires into it. So the
// price of an end that stays this late grows by a share of itself, until it outweighs their
// neighbours.
constexpr float kStubbornNs = 1;
constexpr float kStubbornGrowth = 0.05F;
// What is not late yet has a price too, or it would drift until it is.
constexpr float kCautionAtGoal = 10;
constexpr float kCautionNs = 0.7F;
// A way into a net that is this much earlier than the latest gets 1/e as much of the net's price.
constexpr float kSoftnessNs = 0.4F;

}  // namespace

Timing::Timing(const Design& design, float period_ns)
    : design_(design),
      goal_ns_(kGoalShare * period_ns),
      net_ns_(design.nets.size()),
      sink_ns_(design.sinks.size()),
      end_prices_(design.sinks.size()),
      sink_prices_(design.sinks.size()) {
  std::vector<int> waiting(design.nets.size());
  for (const Sink& sink : design.sinks) {
    for (const Arc& arc : sink.arcs) {
      if (arc.net != Arc::kEnd) ++waiting.at(arc.net);
    }
  }
  for (int net = 0; net < std::ssize(waiting); ++net) {
    if (waiting[net] == 0) order_.push_back(net);
  }
  for (std::size_t done = 0; done < order_.size(); ++done) {
    const Net& net = design.nets[order_[done]];
    for (int sink = net.first_sink; sink < net.end_sink; ++sink) {
      for (const Arc& arc : design.sinks[sink].arcs) {
        if (arc.net != Arc::kEnd && --waiting[arc.net] == 0) order_.push_back(arc.net);
      }
    }
  }
  if (order_.size() < design.nets.size()) throw std::runtime_error("the logic has a loop");
}

float Timing::longest_ns(const Places& places) {
  std::ranges::fill(net_ns_, 0);
  float longest = 0;
  for (const int number : order_) {
    const Net& net = design_.nets[number];
    const Point from = net.driver.at(places);
    const float detours = 1 + 0.08F * std::log(static_cast<float>(net.pins.size()) / 2);
    for (int i = net.first_sink; i < net.end_sink; ++i) {
      const Sink& sink = design_.sinks[i];
      sink_ns_[i] = net_ns_[number] + net.launch_ns;
      if (!sink.direct) sink_ns_[i] += detours * wire_ns(distance(from, sink.pin.at(places)));
      for (const Arc& arc : sink.arcs) {
        float& latest = arc.net == Arc::kEnd ? longest : net_ns_[arc.net];
        latest = std::max(latest, sink_ns_[i] + arc.ns);
      }
    }
  }
  return longest;
}

std::vector<Timing::Path> Timing::latest_paths(std::size_t count) const {
  std::vector<Path> paths;
  std::vector<int> cause(net_ns_.size(), -1);  // The net that each one waits for
  for (int i = 0; i < std::ssize(sink_ns_); ++i) {
    const Sink& sink = design_.sinks[i];
    for (const Arc& arc : sink.arcs) {
      const float ns = sink_ns_[i] + arc.ns;
      if (arc.net == Arc::kEnd) {
        paths.push_back({ns, {sink.net}});
      } else if (ns == net_ns_[arc.net]) {
        cause[arc.net] = sink.net;
      }
    }
  }
  std::ranges::sort(paths, std::greater(), &Path::ns);
  paths.resize(std::min(paths.size(), count));
  for (auto& [ns, nets] : paths) {
    while (cause[nets.back()] >= 0) nets.push_back(cause[nets.back()]);
    std::ranges::reverse(nets);
  }
  return paths;
}

float Timing::price_end(int sink, float late_ns) {
  float& price = end_prices_[sink];
  price *= std::exp(kStubbornGrowth * std::clamp(late_ns - kStubbornNs, 0.0F, 1.0F));
  price = std::clamp(price + std::max(late_ns, -0.1F), 0.0F, kMostAtAnEnd);
  return price + kCautionAtGoal * std::exp(std::min(late_ns, 1.0F) / kCautionNs);
}

void Timing::update(const Places& places) {
  longest_ns(places);
  const auto share = [&](int sink, const Arc& arc) {
    return std::exp((sink_ns_[sink] + arc.ns - net_ns_[arc.net]) / kSoftnessNs);
  };
  std::vector<float> shares(net_ns_.size()), net_prices(net_ns_.size());
  for (int i = 0; i < std::ssize(sink_ns_); ++i) {
    for (const Arc& arc : design_.sinks[i].arcs) {
      if (arc.net != Arc::kEnd) shares[arc.net] += share(i, arc);
    }
  }

  for (auto number = order_.rbegin(); number != order_.rend(); ++number) {
    const Net& net = design_.nets[*number];
    for (int i = net.first_sink; i < net.end_sink; ++i) {
      float price = 0;
      for (const Arc& arc : design_.sinks[i].arcs) {
        if (arc.net == Arc::kEnd) {
          price += price_end(i, sink_ns_[i] + arc.ns - goal_ns_);
        } else if (net_prices[arc.net] > 0.01F) {
          price += net_prices[arc.net] * share(i, arc) / shares[arc.net];
        }
      }
      net_prices[*number] += price;
      // Prices that fell as fast as they rose would swing.
      sink_prices_[i] += (price - sink_prices_[i]) * (price > sink_prices_[i] ? 0.15F : 0.03F);
    }
  }
}

}  // namespace ibscope::placer
