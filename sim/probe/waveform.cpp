#include "probe/waveform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::probe {
namespace {

// So much may wait behind a packet that has not ended.
constexpr std::size_t kMostWaitingBytes = 256 << 20;

std::size_t room_for(const Frame& frame) { return sizeof frame + frame.bytes.size(); }

// The eight wires from that one on.
std::uint8_t byte_of(const std::vector<std::uint32_t>& words, std::uint32_t wire) {
  const std::uint64_t next = wire / 32 + 1 < words.size() ? words[wire / 32 + 1] : 0;
  return static_cast<std::uint8_t>((next << 32 | words[wire / 32]) >> wire % 32);
}

sim::WaveInterface interface_of(const ProbeFile& probe) {
  sim::WaveInterface wanted{
      .title = probe.name,
      .scope = probe.scope,
      .advice = "--prefix, --probe-clock and the probe file give other names"};
  const auto add = [&wanted](const Wires& wires, bool is_optional, std::uint32_t bits) {
    wanted.signals.push_back({.name = wires.wiring.text(),
                              .wiring = wires.wiring,
                              .bits = bits,
                              .is_required = !is_optional,
                              .may_be_absent = is_optional,
                              .may_be_above = bits != 0});
  };
  for (const WiredChannel& wired : probe.channels) {
    WiredChannel::for_each_wires(
        wired, [&](const Wires& wires) { add(wires, wires.is_optional || wired.is_optional, 0); });
  }
  if (probe.reset) add(*probe.reset, probe.reset->is_optional, 1);
  add(probe.clock, false, 1);
  return wanted;
}

}  // namespace

Waveform::Waveform(trace::InputFile file, const std::string& path, ProbeFile probe)
    : probe_(std::move(probe)), sampler_(std::move(file), path, interface_of(probe_)) {
  connect();
  streams_.resize(probe_.channels.size());
  // The description comes before the frames, and has the clock's period.
  while (read_ahead_.size() < 2) {
    const sim::WaveSampler::Edge* const edge = sampler_.next();
    if (edge == nullptr) break;
    read_ahead_.push_back(*edge);
  }
  Layout layout = probe_.layout();
  layout.period_ps = sampler_.period_ps();
  layout.has_unknowns = true;
  description_ = &probe_.describe(layout);
}

// A channel that has its first signal must have the others too, and one channel must be there.
void Waveform::require_signals() const {
  std::vector<std::size_t> missing;
  std::vector<std::size_t> missing_in_any;
  std::size_t signal = 0;
  bool has_a_channel = false;
  for (const WiredChannel& wired : probe_.channels) {
    const bool is_there = sampler_.has(signal);
    has_a_channel |= is_there;
    WiredChannel::for_each_wires(wired, [&](const Wires& wires) {
      if (!sampler_.has(signal) && !wires.is_optional)
        (is_there ? missing : missing_in_any).push_back(signal);
      ++signal;
    });
  }
  if (!has_a_channel) sampler_.refuse_as_missing(missing_in_any);
  if (!missing.empty()) sampler_.refuse_as_missing(missing);
}

void Waveform::connect() {
  require_signals();
  std::size_t signal = 0;
  ProbeFile::for_each_wires(probe_, [&](Wires& wires) {
    wires.signal = signal++;
    if (sampler_.has(wires.signal)) wires.bits = sampler_.width(wires.signal);
  });
  for (const WiredChannel& wired : probe_.channels) {
    if (wired.when.front().bits == 0) {
      absent_.push_back("the channel " + wired.channel.name);
      continue;
    }
    WiredChannel::for_each_wires(wired, [this](const Wires& wires) {
      const std::string name = printable(wires.wiring.text());
      if (wires.bits == 0 && std::ranges::count(absent_, name) == 0) absent_.push_back(name);
    });
  }
  probe_.settle_widths();

  std::uint32_t wire = 0;
  ProbeFile::for_each_wires(probe_, [&](Wires& wires) {
    for (std::size_t i = 0; i < wires.wiring.parts.size(); ++i)
      dimensions_[wires.wiring.parts[i].name] = sampler_.vector_of(wires.signal, i).dimensions();
    if (&wires == &probe_.clock) return;
    wires.first_wire = std::exchange(wire, wire + wires.bits);
    sampler_.connect(wires.signal, wires.first_wire);
  });
  was_known_.resize(wire);
}

const Frame* Waveform::next() {
  const auto is_ready = [this] {
    return !waiting_.empty() && waiting_.front().ending != Ending::kNone;
  };
  while (!is_ready() && !has_ended_) read_edge();
  if (!is_ready()) {
    if (damage_) std::rethrow_exception(damage_);
    return nullptr;
  }
  waiting_bytes_ -= room_for(waiting_.front());
  given_ = std::move(waiting_.front());
  waiting_.pop_front();
  return &given_;
}

void Waveform::read_edge() {
  if (!read_ahead_.empty()) {
    take(read_ahead_.front());
    return read_ahead_.pop_front();
  }
  try {
    if (const sim::WaveSampler::Edge* const edge = sampler_.next()) return take(*edge);
  } catch (const trace::DamagedFile&) {
    damage_ = std::current_exception();
  }
  has_ended_ = true;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    Frame* const open = streams_[i].frame;
    if (open == nullptr) continue;
    // Its gap belongs at the end, since all frames up to there are known.
    give_up(i, "has not ended when the waveform does");
    open->time_ns = sampler_.now_ns();
    ++unfinished_packets_;
  }
  std::ranges::stable_sort(waiting_, {}, &Frame::time_ns);
}

void Waveform::go_down(std::uint64_t time_ns) {
  waiting_bytes_ += room_for(
      waiting_.emplace_back(Frame{.time_ns = time_ns, .ending = Ending::kLost, .is_down = true}));
}

void Waveform::give_up(std::size_t number, std::string_view why) {
  note(fmt::format("a packet of {} {}, and is counted in a gap",
                   probe_.channels[number].channel.name, why),
       streams_[number].frame->time_ns);
  end_packet(streams_[number], Ending::kLost);
}

void Waveform::take(const sim::WaveSampler::Edge& edge) {
  edge_ = &edge;
  if (std::exchange(pauses_, edge.pauses) != edge.pauses) {
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (streams_[i].frame != nullptr) give_up(i, "has not ended when the dump is switched off");
    }
    if (has_frames_) go_down(last_edge_ns_);
  }
  last_edge_ns_ = edge.time_ns;
  const bool in_reset = is_in_reset();
  if (!std::exchange(was_in_reset_, in_reset) && in_reset) go_down(edge.time_ns);
  has_left_reset_ |= !in_reset;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    const WiredChannel& wired = probe_.channels[i];
    Stream& stream = streams_[i];
    if (in_reset) {
      end_packet(stream, Ending::kBroken);
      stream.is_in_packet = false;
    } else if (const std::optional<bool> valid = is_valid(wired); !valid) {
      end_packet(stream, Ending::kUnknown);
    } else if (*valid) {
      if (!stream.is_in_packet) stream = {.is_in_packet = true, .frame = &start_frame(i)};
      wired.data ? add_beat(wired, *wired.data, stream) : end_frame(stream);
    }
    if (waiting_bytes_ > kMostWaitingBytes && stream.frame == &waiting_.front())
      give_up(i, "has not ended after 256 MiB of later frames");
  }
}

std::optional<bool> Waveform::level(const Wires& wires, std::uint32_t bit) const {
  const std::uint32_t wire = wires.first_wire + bit;
  if ((edge_->levels.unknown[wire / 32] >> wire % 32 & 1) != 0) return std::nullopt;
  return (edge_->levels.ones[wire / 32] >> wire % 32 & 1) != 0;
}

// Before its first reset, a bench's control signals are X.
void Waveform::note_unknown_control(const Wires& wires) {
  if (!was_known_[wires.first_wire]) return;
  may_lack_frames_ = true;
  note(printable(wires.wiring.text()) + " is X or Z, so nothing is recorded", edge_->time_ns);
}

bool Waveform::is_in_reset() {
  if (!probe_.reset) return false;
  const std::optional<bool> reset = level(*probe_.reset);
  if (!reset) note_unknown_control(*probe_.reset);
  if (reset) was_known_[probe_.reset->first_wire] = true;
  return reset != false;
}

std::optional<bool> Waveform::is_valid(const WiredChannel& wired) {
  const Wires* unknown = nullptr;
  bool is_low = false;
  for (const Wires& condition : wired.when) {
    const std::optional<bool> holds = level(condition);
    if (holds) was_known_[condition.first_wire] = true;
    if (!holds) unknown = &condition;
    is_low |= holds == false;
  }
  // A transfer that is offered to a receiver whose state is X may have happened.
  if (!is_low && unknown != nullptr) {
    if (level(wired.when.front())) was_known_[unknown->first_wire] = true;
    note_unknown_control(*unknown);
    return std::nullopt;
  }
  return !is_low;
}

Frame& Waveform::start_frame(std::size_t number) {
  const WiredChannel& wired = probe_.channels[number];
  const Channel& channel = wired.channel;
  has_frames_ = true;
  Frame& frame =
      waiting_.emplace_back(Frame{edge_->time_ns, channel.dir, channel.is_carrying, Ending::kNone,
                                  std::vector<std::uint8_t>(channel.head_bytes())});
  waiting_bytes_ += room_for(frame);
  if (channel.is_carrying) return frame;
  const auto put = [&frame](const protocol::HeaderField& field, std::size_t value) {
    protocol::write_bits(frame.bytes, field.bit, field.bits, value);
  };
  put(kVersion, kFrameVersion);
  put(kChannel, number);
  if (channel.is_stream) put(kPayloadAt, frame.bytes.size() / hw::kGranuleBytes);
  for (std::size_t i = 0; i < channel.fields.size(); ++i) {
    const Field& field = channel.fields[i];
    if (has_unknown(wired.fields[i], 0, field.bits)) {
      put({.bit = unknown_bit(i), .bits = 1}, 1);
      frame.has_unknown = true;
      note(fmt::format("{} is X or Z, so the frame lacks {}.{} and has error.code",
                       printable(wired.fields[i].wiring.text()), channel.name, field.name),
           edge_->time_ns);
      continue;
    }
    for (std::uint32_t bit = 0; bit < field.bits; bit += 8) {
      const std::uint32_t bits = std::min(field.bits - bit, 8U);
      put({.bit = field.at + field.bits - bit - bits, .bits = bits},
          byte_of(edge_->levels.ones, wired.fields[i].first_wire + bit));
    }
  }
  return frame;
}

bool Waveform::has_unknown(const Wires& wires, std::uint32_t from, std::uint32_t bits) const {
  for (std::uint32_t bit = 0; bit < bits; bit += 8) {
    if ((byte_of(edge_->levels.unknown, wires.first_wire + from + bit) &
         protocol::ones(bits - bit)) != 0)
      return true;
  }
  return false;
}

// The frame ends before the first byte that is not known, so that none is read as zero.
void Waveform::add_beat(const WiredChannel& wired, const Wires& data, Stream& stream) {
  const auto end_as_unknown = [&](const Wires& wires) {
    note(fmt::format("{} is X or Z, so the frame ends there and has error.code",
                     printable(wires.wiring.text())),
         edge_->time_ns);
    end_packet(stream, Ending::kUnknown);
  };
  for (std::uint32_t byte = 0; byte < data.bits / 8 && stream.frame != nullptr; ++byte) {
    const std::optional<bool> is_kept = wired.keep ? level(*wired.keep, byte) : true;
    if (is_kept == false) continue;
    if (!is_kept || has_unknown(data, 8 * byte, 8)) {
      end_as_unknown(is_kept ? data : wired.keep.value_or(data));
    } else if (stream.frame->bytes.size() == hw::kMaxPacketBytes) {
      note(fmt::format("a packet of {} is cut at {} bytes, and has error.length",
                       wired.channel.name, hw::kMaxPacketBytes),
           stream.frame->time_ns);
      end_packet(stream, Ending::kTooLong);
    } else {
      stream.frame->bytes.push_back(byte_of(edge_->levels.ones, data.first_wire + 8 * byte));
      ++waiting_bytes_;
    }
  }
  const std::optional<bool> is_last = wired.last ? level(*wired.last) : true;
  if (!is_last) end_as_unknown(wired.last.value_or(data));
  if (is_last != false) end_frame(stream);
}

void Waveform::end_frame(Stream& stream) {
  end_packet(stream, Ending::kWhole);
  stream.is_in_packet = false;
}

void Waveform::end_packet(Stream& stream, Ending ending) {
  Frame* const frame = std::exchange(stream.frame, nullptr);
  if (frame == nullptr) return;
  frame->ending = frame->has_unknown && ending != Ending::kLost ? Ending::kUnknown : ending;
}

void Waveform::note(std::string what, std::uint64_t time_ns) {
  ++sightings_.try_emplace(std::move(what), Sighting{time_ns}).first->second.count;
}

std::vector<std::string> Waveform::notices() const {
  std::vector<std::string> notices;
  const auto add = [&](const std::string& text) { notices.push_back(file().name() + ": " + text); };
  std::ranges::for_each(sampler_.notices(), add);
  if (!absent_.empty())
    add(fmt::format("the probe does without what it lacks: {}", fmt::join(absent_, ", ")));
  for (const auto& [what, seen] : sightings_) {
    add(seen.count == 1 ? fmt::format("at {}, {}", format_time(seen.first_ns), what)
                        : fmt::format("{} times, first at {}, {}", seen.count,
                                      format_time(seen.first_ns), what));
  }
  if (!has_ended_ || sampler_.edges() == 0) return notices;
  if (!has_left_reset_) {
    add("the bus is in reset throughout; one that is active low is written with a !");
    return notices;
  }
  for (const WiredChannel& wired : probe_.channels) {
    if (!was_known_[wired.when.front().first_wire])
      add(printable(wired.when.front().wiring.text()) + " is X or Z throughout");
  }
  if (!has_frames_) {
    add(was_in_reset_ ? "no channel has a frame in it, and the bus ends in reset; one that is "
                        "active low is written with a !"
                      : "no channel has a frame in it");
  }
  return notices;
}

}  // namespace ibscope::probe
