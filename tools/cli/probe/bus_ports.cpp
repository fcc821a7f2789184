#include "probe/bus_ports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "ibscope/text.hpp"

namespace ibscope::probe {
namespace {

// A path such as dut.arvalid becomes dut_arvalid.
std::string identifier_of(std::string signal) {
  std::ranges::replace_if(
      signal, [](unsigned char one) { return std::isalnum(one) == 0; }, '_');
  return std::isdigit(static_cast<unsigned char>(signal.front())) != 0 ? '_' + signal : signal;
}

std::string in_capitals(std::string port) {
  for (char& one : port) one = static_cast<char>(std::toupper(static_cast<unsigned char>(one)));
  return port;
}

}  // namespace

BusPorts::BusPorts(const ProbeFile& file, const TopOptions& options) {
  ProbeFile::for_each_wires(file, [&](const Wires& wires) {
    for (const sim::SignalPart& part : wires.wiring.parts) {
      if (!part.selects.empty()) sliced_.insert(part.name);
      if (part.selects.size() > 1 && options.dimensions.empty())
        wires.refuse(
            fmt::format("{} is an array, whose shape needs --replay", in_quotes(part.name)));
    }
  });
  add(file.clock, true, options);
  if (file.reset) add(*file.reset, true, options);
  for (const WiredChannel& wired : file.channels) {
    for (const Wires& condition : wired.when) add(condition, true, options);
    for (const Wires& field : wired.fields) add(field, false, options);
    if (wired.data) add(*wired.data, false, options);
    if (wired.keep) add(*wired.keep, false, options);
    if (wired.last) add(*wired.last, true, options);
  }
}

void BusPorts::add(const Wires& wires, bool is_one_bit, const TopOptions& options) {
  for (const sim::SignalPart& part : wires.wiring.parts) {
    if (std::ranges::count(ports_, part.name, &Port::signal) != 0) continue;
    Port port{part.name, identifier_of(part.name)};
    const auto clashes = [&port](const Port& other) {
      return lower_case(other.name) == lower_case(port.name);
    };
    if (std::ranges::any_of(ports_, clashes) || port.name.starts_with("scope_"))
      wires.refuse(fmt::format("the top cannot have another port called {}", port.name));
    if (const auto known = options.dimensions.find(part.name); known != options.dimensions.end()) {
      port.dimensions = known->second;
    } else if (sliced_.contains(part.name)) {
      port.parameters = {in_capitals(port.name) + "_LEFT", in_capitals(port.name) + "_RIGHT"};
      port.dimensions = fmt::format("[{}]", fmt::join(port.parameters, ":"));
    } else if (!is_one_bit || wires.is_optional) {
      port.parameters = {in_capitals(port.name) + "_BITS"};
      port.dimensions = fmt::format("[({0} > 0 ? {0} : 1)-1:0]", port.parameters[0]);
      port.is_optional = wires.is_optional;
    }
    ports_.push_back(std::move(port));
  }
}

const BusPorts::Port& BusPorts::port_of(const sim::SignalPart& part) const {
  return *std::ranges::find(ports_, part.name, &Port::signal);
}

std::string BusPorts::joined(const Wires& wires) const {
  std::vector<std::string> parts;
  for (const sim::SignalPart& part : wires.wiring.parts)
    parts.push_back((part.is_inverted ? "~" : "") + port_of(part).name + part.selects_text());
  // The braces keep an inversion to the signal's own width.
  const bool is_plain = parts.size() == 1 && !wires.wiring.parts[0].is_inverted;
  return is_plain ? parts[0] : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string BusPorts::presence(const Wires& wires) const {
  std::vector<std::string> conditions;
  for (const sim::SignalPart& part : wires.wiring.parts) {
    if (const Port& port = port_of(part); port.is_optional)
      conditions.push_back(port.parameters[0] + " > 0");
  }
  return fmt::to_string(fmt::join(conditions, " && "));
}

std::string BusPorts::value(const Wires& wires, const std::string& otherwise) const {
  const std::string condition = presence(wires);
  return condition.empty() ? joined(wires)
                           : fmt::format("({} ? {} : {})", condition, joined(wires), otherwise);
}

std::string BusPorts::bits(const Wires& wires) const {
  if (wires.bits != 0) return std::to_string(wires.bits);
  const std::string condition = presence(wires);
  return condition.empty() ? fmt::format("$bits({})", joined(wires))
                           : fmt::format("({} ? $bits({}) : 0)", condition, joined(wires));
}

}  // namespace ibscope::probe
