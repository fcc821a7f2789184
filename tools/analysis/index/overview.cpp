#include "analysis/index/overview.hpp"

#include <fmt/format.h>

#include <memory>
#include <new>
#include <numeric>

#include "analysis/cards.hpp"
#include "analysis/front_end.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

constexpr std::size_t kSamplesInASum = 512;
constexpr std::size_t kMostFreshSamples = 512;

}  // namespace

Overview::Sum::Sum() {
  for (auto& lanes : credit) lanes.fill(kNoCredit);
}

void Overview::Sum::add(const Sample& sample) {
  bytes[sample.dir][sample.lane] += sample.bytes;
  packets[sample.dir][sample.lane] += sample.bytes != 0;
  std::int16_t& lowest = credit[sample.credit_dir][sample.credit_lane];
  lowest = std::min(lowest, sample.credit);
  errors += sample.has_error;
  marks += sample.is_marked;
  notifications += sample.notifies;
  pause_frames += sample.pauses;
  latency_ns = std::max(latency_ns, sample.latency_ns);
}

void Overview::Sum::add(const Sum& other) {
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      packets[dir][lane] += other.packets[dir][lane];
      bytes[dir][lane] += other.bytes[dir][lane];
      credit[dir][lane] = std::min(credit[dir][lane], other.credit[dir][lane]);
    }
  }
  errors += other.errors;
  marks += other.marks;
  notifications += other.notifications;
  pause_frames += other.pause_frames;
  latency_ns = std::max(latency_ns, other.latency_ns);
}

Overview::Overview(const Snapshot& snapshot, Assignments assignments,
                   std::optional<std::uint64_t> card)
    : origin_ns_(snapshot.origin_ns()),
      scan_(snapshot, [this, &snapshot, card, assignments = std::move(assignments)](
                          trace::Reader& reader, const auto& goes_on) {
        if (card) reader.choose_card(*card);
        {
          const std::scoped_lock lock(mutex_);
          rates_.take_settings(
              parse_object(metadata_of_card(snapshot.metadata(), card.value_or(0)).settings));
        }
        Outcome outcome = analyse(reader,
                                  {.levels = level_bit(Level::kTransport) | level_bit(Level::kMad),
                                   .describe = false,
                                   .keeps_headers = false,
                                   .assignments = assignments,
                                   .goes_on = goes_on},
                                  *this);
        publish();
        std::map<std::string, std::string> names;
        for (const auto& [lid, name] : names_.all()) names[std::to_string(lid)] = name;
        const std::scoped_lock lock(mutex_);
        names_by_lid_ = Json::object_t(names.begin(), names.end());
        rates_.take_summary(parse_object(chosen_metadata(reader).summary));
        return outcome;
      }) {}

std::span<Overview::Sample> Overview::samples() const {
  return {reinterpret_cast<Sample*>(samples_.data()), samples_.size() / sizeof(Sample)};
}

[[gnu::flatten]] void Overview::entry(const Subject& subject, const trace::Entry& entry) {
  const Record& record = subject.record;
  names_.learn(subject);
  if (fresh_.size() >= kMostFreshSamples) publish();
  if (record.trigger || !entry.markers.empty()) add_marks(entry);
  if (!record.is_packet()) return add_event(record);

  last_frame_ns_ = std::max(last_frame_ns_, since_origin(record.time_ns));
  // Frame numbers index the samples, and a file may spend some on what is no packet.
  while (++frames_ < entry.frame) {
    fresh_.push_back({last_frame_ns_});
    if (fresh_.size() >= kMostFreshSamples) publish();
  }
  Sample& sample = fresh_.emplace_back();
  sample.time_ns = last_frame_ns_;
  sample.bytes =
      record.is_foreign()
          ? 0
          : static_cast<std::uint16_t>(std::min<std::uint32_t>(record.original_length, UINT16_MAX));
  sample.dir = record.dir;
  sample.lane = static_cast<std::uint8_t>(
      record.kind == Kind::kLinkPacket ? kLanes - 1 : virtual_lane_of(subject).value_or(0));
  const bool is_nak = read_field(subject.layout.from(Header::kAeth), kAethSyndromeOpcode) == kNak;
  sample.has_error = record.errors != 0 || is_nak;
  sample.is_marked = record.errors == 0 && is_marked(subject);
  sample.notifies = record.errors == 0 && is_notification(subject);
}

[[gnu::noinline]] void Overview::add_marks(const trace::Entry& entry) {
  const std::uint64_t time_ns = since_origin(entry.record.time_ns);
  const std::scoped_lock lock(mutex_);
  if (entry.record.trigger && triggers_.size() < kMostMarks)
    triggers_.push_back({{"frame", entry.frame}, {"time_ns", time_ns}});
  if (!entry.markers.empty() && markers_.size() < kMostMarks)
    markers_.push_back({{"frame", entry.frame},
                        {"time_ns", time_ns},
                        {"text", fmt::to_string(fmt::join(entry.markers, ", "))}});
}

[[gnu::noinline]] void Overview::add_event(const Record& record) {
  const std::scoped_lock lock(mutex_);
  rates_.add(record);
  if (record.errors == 0 && record.kind != Kind::kGap) return;
  last_event_ = {std::max(since_origin(record.time_ns), last_event_.time_ns), frames_,
                 last_event_.errors + (record.errors != 0),
                 last_event_.gaps + (record.kind == Kind::kGap)};
  new (events_.append(sizeof(Event))) Event(last_event_);
}

[[gnu::noinline, gnu::flatten]] void Overview::publish() {
  const std::scoped_lock lock(mutex_);
  std::size_t at = samples().size();
  std::uninitialized_copy(
      fresh_.begin(), fresh_.end(),
      reinterpret_cast<Sample*>(samples_.append(std::span(fresh_).size_bytes())));
  for (std::span<const Sample> rest = fresh_; !rest.empty();) {
    if (at % kSamplesInASum == 0) sums_.emplace_back();
    const std::size_t count = std::min(rest.size(), kSamplesInASum - at % kSamplesInASum);
    Sum part;
    for (const Sample& sample : rest.first(count)) part.add(sample);
    sums_.back().add(part);
    total_.add(part);
    at += count;
    rest = rest.subspan(count);
  }
  fresh_.clear();
  for (const Amendment& amendment : amendments_) {
    Sample& sample = samples()[amendment.frame - 1];
    sample.latency_ns = amendment.latency_ns.value_or(sample.latency_ns);
    sample.order = amendment.order.value_or(sample.order);
    for (Sum* const sum : {&sums_[(amendment.frame - 1) / kSamplesInASum], &total_}) {
      sum->latency_ns = std::max(sum->latency_ns, sample.latency_ns);
      sum->errors += amendment.has_failed && !sample.has_error;
      sum->pause_frames += amendment.pauses && !sample.pauses;
    }
    sample.has_error |= amendment.has_failed;
    sample.pauses |= amendment.pauses;
  }
  amendments_.clear();
}

Overview::Event Overview::event_before(std::uint64_t Event::*member, std::uint64_t value) const {
  const std::span events(reinterpret_cast<const Event*>(events_.data()),
                         events_.size() / sizeof(Event));
  const auto after = std::ranges::lower_bound(events, value, {}, member);
  return after == events.begin() ? Event() : after[-1];
}

void Overview::packet(const Packet& packet) {
  const PsnOrder::Place place =
      order_.add(packet, event_before(&Event::frame_before, packet.frame()).gaps);
  if (place != PsnOrder::Place::kInOrder)
    amendments_.push_back({.frame = packet.frame(), .order = place});
}

PsnOrder::Place Overview::order_of(std::uint64_t frame) const {
  const std::scoped_lock lock(mutex_);
  return frame - 1 < samples().size() ? samples()[frame - 1].order : PsnOrder::Place::kInOrder;
}

void Overview::row(const Row& row) {
  const bool has_failed = front_end(row.first.protocol()).has_failed(row);
  if (!row.latency_ns && !has_failed) return;
  amendments_.push_back({.frame = row.first.frame(),
                         .latency_ns = static_cast<float>(row.latency_ns.value_or(0)),
                         .has_failed = has_failed});
}

void Overview::credit(const Subject& /*subject*/, const Credit& credit) {
  if (!credit.blocks || (credit.spent == 0 && !credit.is_update)) return;
  Sample& sample = fresh_.back();
  sample.credit = static_cast<std::int16_t>(*credit.blocks);
  sample.credit_dir = credit.dir;
  sample.credit_lane = credit.vl;
}

void Overview::pause(const Pause& pause) {
  const std::scoped_lock lock(mutex_);
  paused_[pause.dir].add(pause.priority, since_origin(pause.time_ns),
                         pause.duration_ns.value_or(0));
  if (pause.quanta != 0) amendments_.push_back({.frame = pause.frame, .pauses = true});
}

void Overview::pauses_unknown(std::uint64_t time_ns) {
  const std::scoped_lock lock(mutex_);
  for (PausedTime& paused : paused_) paused.cut(since_origin(time_ns));
}

Overview::Sum Overview::sum(std::size_t first, std::size_t end) const {
  Sum total;
  while (first < end) {
    if (first % kSamplesInASum == 0 && end - first >= kSamplesInASum) {
      total.add(sums_[first / kSamplesInASum]);
      first += kSamplesInASum;
    } else {
      total.add(samples()[first++]);
    }
  }
  return total;
}

Json Overview::facts() const {
  const Json status = scan_.status();
  const std::scoped_lock lock(mutex_);
  std::vector<std::size_t> lanes;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if (total_.bytes[0][lane] + total_.bytes[1][lane] != 0) lanes.push_back(lane);
  }
  return {{"status", status},
          {"frames", samples().size()},
          {"duration_ns", sums_.empty() ? 0 : samples().back().time_ns},
          {"end_ns", std::max(last_event_.time_ns, sums_.empty() ? 0 : samples().back().time_ns)},
          {"errors", total_.errors + last_event_.errors},
          {"gaps", last_event_.gaps},
          {"credits", total_.credit != Sum().credit},
          {"congestion", total_.marks + total_.notifications + total_.pause_frames != 0},
          {"lanes", lanes},
          {"triggers", triggers_},
          {"names", names_by_lid_},
          {"markers", markers_}};
}

Json Overview::timeline(std::uint64_t from_ns, std::uint64_t to_ns, std::size_t steps,
                        std::optional<std::size_t> vl) const {
  const Json status = scan_.status();
  std::vector<Sum> bins;
  std::vector<std::uint64_t> gaps;
  Json rates;
  std::array<std::vector<std::uint64_t>, hw::kDirections> paused_ns;
  {
    const std::scoped_lock lock(mutex_);
    rates = {rates_.bits_per_second(0), rates_.bits_per_second(1)};
    const auto time_at = [&](std::size_t step) {
      return static_cast<std::uint64_t>(from_ns + hw::Uint128{to_ns - from_ns} * step / steps);
    };
    const auto first_at = [&](std::size_t step) -> std::size_t {
      return std::ranges::lower_bound(samples(), time_at(step), {}, &Sample::time_ns) -
             samples().begin();
    };
    for (std::size_t step = 0, first = first_at(0); step < steps; ++step) {
      const std::size_t end = first_at(step + 1);
      bins.push_back(sum(std::exchange(first, end), end));
      const Event before = event_before(&Event::time_ns, time_at(step));
      const Event last = event_before(&Event::time_ns, time_at(step + 1));
      bins.back().errors += last.errors - before.errors;
      gaps.push_back(last.gaps - before.gaps);
      for (std::size_t dir = 0; dir < hw::kDirections; ++dir)
        paused_ns[dir].push_back(paused_[dir].ns_until(time_at(step + 1)) -
                                 paused_[dir].ns_until(time_at(step)));
    }
  }
  const auto column = [&bins](auto value_of) {
    Json values = Json::array();
    for (const Sum& bin : bins) values.push_back(value_of(bin));
    return values;
  };
  Json directions = Json::array();
  for (std::size_t dir = 0; dir < hw::kDirections; ++dir) {
    Json lanes = Json::array();
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const auto bytes_in = [&](const Sum& bin) { return bin.bytes[dir][lane]; };
      if (vl.value_or(lane) == lane && std::ranges::any_of(bins, bytes_in))
        lanes.push_back({{"lane", lane}, {"bytes", column(bytes_in)}});
    }
    directions.push_back({{"lanes", std::move(lanes)},
                          {"packets", column([&](const Sum& bin) {
                             return vl ? bin.packets[dir].at(*vl)
                                       : std::reduce(bin.packets[dir].begin(),
                                                     bin.packets[dir].end());
                           })},
                          {"paused_ns", paused_ns[dir]},
                          {"credit", column([&](const Sum& bin) {
                             const std::int16_t lowest =
                                 vl ? bin.credit[dir].at(*vl) : std::ranges::min(bin.credit[dir]);
                             return lowest == kNoCredit ? Json() : Json(lowest);
                           })}});
  }
  return {{"status", status},
          {"link_bits_per_second", rates},
          {"from_ns", from_ns},
          {"to_ns", to_ns},
          {"directions", std::move(directions)},
          {"errors", column([](const Sum& bin) { return bin.errors; })},
          {"gaps", gaps},
          {"marks", column([](const Sum& bin) { return bin.marks; })},
          {"cnps", column([](const Sum& bin) { return bin.notifications; })},
          {"pause_frames", column([](const Sum& bin) { return bin.pause_frames; })},
          {"latency_ns", column([](const Sum& bin) {
             return static_cast<std::uint64_t>(std::min(bin.latency_ns, 1e18F));
           })}};
}

}  // namespace ibscope::analysis
