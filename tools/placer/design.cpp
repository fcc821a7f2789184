#include "design.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace ibscope::placer {
namespace {

constexpr int kMostTiles = 512;  // In a row or a column

template <typename T>
T& last_of(std::vector<T>& items) {
  if (items.empty()) throw std::runtime_error("it belongs to nothing");
  return items.back();
}

template <typename T = int>
T number(std::istream& text, double below = 1 << 24) {
  T value{};
  if (!(text >> value) || value < 0 || value >= below) throw std::runtime_error("a bad number");
  return value;
}

Pin read_pin(std::istream& text, const Design& design) {
  return {number(text, static_cast<double>(design.groups.size())), number(text)};
}

void read_cell(std::istream& text, bool is_flop, Group& group) {
  const auto offset = static_cast<std::size_t>(number(text, kMostTiles * kTileLuts));
  group.tiles.resize(std::max(group.tiles.size(), offset / kTileLuts + 1));
  Tile& tile = group.tiles[offset / kTileLuts];
  const auto bit = static_cast<std::uint8_t>(1 << offset % kTileLuts);
  (is_flop ? tile.flops : tile.luts) |= bit;
  ++(is_flop ? group.flops : group.luts);
  if (number(text)) tile.m_inputs |= bit;
  if (is_flop) {
    tile.clock_and_reset = number(text);
    tile.enables[offset % kTileLuts / 2] = number(text);
  }
}

void read_line(const std::string& word, std::istream& text, Design& design) {
  if (word == "site") {
    const int kind = number(text, 3), x = number(text, kMostTiles), y = number(text, kMostTiles);
    design.sites[kind].push_back({static_cast<float>(x), static_cast<float>(y)});
    design.width = std::max(design.width, x + 1);
    design.height = std::max(design.height, y + 1);
  } else if (word == "group") {
    design.groups.push_back({static_cast<Kind>(number(text, 3)), number(text), {}});
    if (design.groups.back().step == 0) throw std::runtime_error("a step of 0");
  } else if (word == "lut" || word == "flop") {
    read_cell(text, word == "flop", last_of(design.groups));
  } else if (word == "net") {
    const Pin driver = read_pin(text, design);
    const auto first = static_cast<int>(design.sinks.size());
    design.nets.push_back({driver, number<float>(text), first, first, {driver}});
  } else if (word == "sink") {
    Net& net = last_of(design.nets);
    const Sink sink{
        read_pin(text, design), static_cast<int>(design.nets.size() - 1), number(text) != 0, {}};
    design.sinks.push_back(sink);
    ++net.end_sink;
    if (sink.direct) return;
    ++design.groups[sink.pin.group].sinks;
    const auto same = [&](Pin pin) {
      return pin.group == sink.pin.group && pin.column == sink.pin.column;
    };
    if (std::ranges::none_of(net.pins, same)) net.pins.push_back(sink.pin);
  } else if (word == "arc" || word == "end") {
    const int net = word == "arc" ? number(text) : Arc::kEnd;
    last_of(design.sinks).arcs.push_back({net, number<float>(text)});
  } else {
    throw std::runtime_error("an unknown word");
  }
}

}  // namespace

Design read_design(std::istream& text) {
  Design design;
  int line = 1;
  for (std::string word; text >> word; ++line) {
    try {
      read_line(word, text, design);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("line " + std::to_string(line) + ": " + error.what());
    }
  }
  if (design.width < 2 || design.height < 2) throw std::runtime_error("the part has too few sites");
  return design;
}

}  // namespace ibscope::placer
