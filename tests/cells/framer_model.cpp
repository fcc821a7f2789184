#include "cells/framer_model.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "ibscope/record.hpp"

namespace ibscope::testing {
namespace {

using Stream = std::span<const LineSymbol>;

bool is_start(const LineSymbol& symbol) { return symbol.is(line::kSdp) || symbol.is(line::kSlp); }
bool is_end(const LineSymbol& symbol) { return symbol.is(line::kEgp) || symbol.is(line::kEbp); }

unsigned error_if(bool condition, hw::Error error) { return condition ? error_bit(error) : 0; }

unsigned code_errors(const LineSymbol& symbol) {
  return error_if(symbol.code_error, hw::Error::kCode) |
         error_if(symbol.disparity_error, hw::Error::kDisparity);
}

// Reads the packet at the front of the stream, and gives the number of its symbols.
std::size_t read_packet(Stream stream, FramedEvent& packet) {
  packet.kind = stream[0].is(line::kSdp) ? hw::Kind::kDataPacket : hw::Kind::kLinkPacket;
  packet.errors = code_errors(stream[0]);
  for (std::size_t at = 1;; ++at) {
    const LineSymbol& symbol = stream[at];
    if (packet.codes.size() == line::kLongestPacket) {
      packet.errors |= error_bit(hw::Error::kLength);
      return is_end(symbol) ? at + 1 : at;
    }
    if (!symbol.present || is_start(symbol) || symbol.is(line::kCom)) {
      packet.errors |= error_bit(hw::Error::kDelimiter);
      return at;
    }
    packet.errors |= code_errors(symbol) | error_if(symbol.is(line::kEbp), hw::Error::kEbp);
    if (is_end(symbol)) return at + 1;
    packet.errors |= error_if(symbol.value >= line::kControl, hw::Error::kDelimiter);
    packet.codes.push_back(symbol.raw_code());
  }
}

// The errors of one symbol time between packets.
unsigned idle_errors(Stream column) {
  unsigned errors = 0;
  for (const LineSymbol& symbol : column) {
    if (!symbol.present) return 0;
    errors |= code_errors(symbol);
    errors |= error_if(is_start(symbol) || is_end(symbol), hw::Error::kDelimiter);
  }
  return errors;
}

// The ordered set at the front of the stream, or else a line error.
hw::Kind idle_kind(Stream stream, std::size_t lanes) {
  const auto is_training = [&](std::uint32_t id) {
    return std::ranges::all_of(std::array{2, 3, 4}, [&](std::size_t time) {
      return stream[time * lanes].present && stream[time * lanes].value == id;
    });
  };
  if (!stream[0].is(line::kCom)) return hw::Kind::kLineError;
  if (stream[lanes].is(line::kSkp)) return hw::Kind::kSkip;
  if (is_training(line::kTs1Id)) return hw::Kind::kTs1;
  return is_training(line::kTs2Id) ? hw::Kind::kTs2 : hw::Kind::kLineError;
}

}  // namespace

std::uint16_t LineSymbol::raw_code() const {
  const auto code = static_cast<std::uint16_t>(line::kEncoding[0][value] & 0x3FF);
  return static_cast<std::uint16_t>(hw::RawCode{code, code_error, disparity_error}.pack());
}

std::ostream& operator<<(std::ostream& out, const FramedEvent& event) {
  return out << name(event.kind) << " at " << event.symbol_time << " with " << event.codes.size()
             << " bytes and errors " << event.errors;
}

std::vector<FramedEvent> frame(const std::vector<LineSymbol>& stream, std::size_t lanes) {
  std::vector<FramedEvent> events;
  for (std::size_t time = 0; time * lanes < stream.size();) {
    const Stream rest = Stream(stream).subspan(time * lanes);
    FramedEvent event{.symbol_time = time};
    if (is_start(rest[0])) {
      time += (read_packet(rest, event) + lanes - 1) / lanes;
      events.push_back(event);
      continue;
    }
    ++time;
    event.kind = idle_kind(rest, lanes);
    event.errors = idle_errors(rest.first(lanes));
    if (event.kind == hw::Kind::kLineError) {
      if (event.errors == 0) continue;
      // The line errors of four symbol times make one event.
      const auto earlier = std::ranges::find_if(events, [&](const FramedEvent& other) {
        return other.kind == event.kind && other.symbol_time / 4 == event.symbol_time / 4;
      });
      if (earlier != events.end()) {
        earlier->errors |= event.errors;
        continue;
      }
    }
    events.push_back(event);
  }
  return events;
}

}  // namespace ibscope::testing
