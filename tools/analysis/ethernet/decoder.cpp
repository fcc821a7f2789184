#include "analysis/ethernet/decoder.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>
#include <variant>

#include "analysis/ethernet/pause_frames.hpp"
#include "analysis/ethernet/pause_rule.hpp"
#include "ibscope/protocol/ethernet_tables.hpp"

namespace ibscope::ethernet {
namespace {

// Says whether a pause frame's direction is known. Such a frame has no network addresses, and a
// switch sends it from an address that no other frame has.
class PauseDirections {
 public:
  struct Direction {
    std::uint8_t dir = 0;
    bool is_guess = false;
    std::uint64_t station = 0;  // The frame's sender, if that is how the direction is known
  };

  void trust_the_file() { sides_in_flags_ = kBothSides; }
  void ignore_the_flags() { heeded_flags_ = 0; }

  void add(const protocol::Subject& frame, const trace::Entry& entry) {
    sides_in_flags_ |= entry.flags & heeded_flags_;
    if (sides_in_flags_ == kBothSides || !frame.record.is_roce()) return;
    const std::uint64_t sender = mac_in(frame, kEthSrc);
    if (sender != 0 && (hosts_.size() < kMostHosts || hosts_.contains(sender)))
      hosts_[sender] = frame.record.dir;
  }

  [[nodiscard]] Direction of(const protocol::Subject& frame) const {
    if (sides_in_flags_ == kBothSides) return {frame.record.dir};
    const auto found = hosts_.find(mac_in(frame, kEthSrc));
    return found != hosts_.end() ? Direction{found->second, false, found->first}
                                 : Direction{frame.record.dir, true};
  }

 private:
  // pcapng's inbound and outbound. A mirror port shows both ways as one of them.
  static constexpr std::uint32_t kBothSides = 3;
  static constexpr std::size_t kMostHosts = 65'536;

  std::uint32_t heeded_flags_ = kBothSides;
  std::uint32_t sides_in_flags_ = 0;
  std::unordered_map<std::uint64_t, std::uint8_t> hosts_;
};

class EthernetDecoder final : public analysis::Decoder {
 public:
  explicit EthernetDecoder(analysis::Context& context) : context_(context) {}

  void begin(const analysis::Json& settings) override {
    is_recording_ = settings.contains("device");
    if (settings.contains("inferred_directions") && settings["inferred_directions"] == true) {
      directions_.ignore_the_flags();
    } else if (is_recording_ || settings.contains("made_by")) {
      directions_.trust_the_file();
    }
    if (const std::string timing = analysis::text_in(settings, "timing");
        !timing.empty() && timing != "keep") {
      context_.outcome.blind[static_cast<std::size_t>(analysis::Rule::kPauseIgnored)] =
          "a replay with --timing " + timing + " does not keep the times of pauses";
    }
  }

  void add(const protocol::Subject& frame, const trace::Entry& entry) override {
    const Record& record = frame.record;
    if (is_recording_) count_checks(record);
    if (is_recording_ || frame.layout.has(kMacc))
      context_.outcome.protocols.set(static_cast<std::size_t>(record.protocol));
    count_time_paused(record.time_ns);
    // Its receiver discards a frame with a bad FCS. But if only the tap saw the damage, it obeys.
    const auto link_errors =
        static_cast<std::uint8_t>(record.errors & ~error_bit(hw::Error::kIcrc));
    if (link_errors != 0 && !context_.options.ignore_errors) {
      if (!record.is_roce()) rule_.forget();
      return;
    }
    directions_.add(frame, entry);
    if (frame.layout.has(kMacc)) add_pauses(frame);
    rule_.add_frame(frame);
  }

  void interrupt(const protocol::Subject& event) override {
    rule_.forget();
    // A segment or a link was watched up to its end, but a gap began after the last frame.
    if (has_pauses_) tell(event.record.kind == Kind::kGap ? last_frame_ns_ : event.record.time_ns);
  }

  void finish(const analysis::Json& /*summary*/) override {
    rule_.finish();
    tell_waiting(0);
  }

 private:
  // A pause, or the time from which the pauses are unknown.
  using News = std::variant<analysis::Pause, std::uint64_t>;

  static constexpr std::size_t kMostWaitingPauses = 200'000;

  // InfiniBand's decoder counts the CRCs and lengths of RoCE.
  void count_checks(const Record& record) {
    context_.count(analysis::Rule::kSymbols);
    if (record.is_roce()) return;
    context_.count(analysis::Rule::kCrc);
    context_.count(analysis::Rule::kLength);
  }

  void add_pauses(const protocol::Subject& frame) {
    const PauseDirections::Direction from = directions_.of(frame);
    for (const auto [priority, quanta] : pause_requests(frame)) {
      analysis::Pause pause{frame.frame,
                            frame.record.time_ns,
                            static_cast<std::uint8_t>(from.dir ^ 1),
                            from.is_guess,
                            priority,
                            quanta};
      set_duration(pause);
      rule_.add_pause(pause, from.station);
      note_how_long(pause);
      has_pauses_ = true;
      tell(pause);
    }
  }

  // For the rules that wait for an answer. What is in doubt counts as paused.
  void note_how_long(const analysis::Pause& pause) {
    constexpr double kSlowestBitsPerSecond = 1e9;
    const std::uint64_t until_ns =
        pause.time_ns + pause.duration_ns.value_or(quanta_ns(pause.quanta, kSlowestBitsPerSecond));
    may_be_paused_until_ns_[pause.dir][pause.priority] = until_ns;
    if (pause.dir_is_guess) may_be_paused_until_ns_[pause.dir ^ 1][pause.priority] = until_ns;
  }

  void count_time_paused(std::uint64_t now_ns) {
    for (std::size_t dir = 0; has_pauses_ && dir < hw::kDirections; ++dir) {
      const std::uint64_t until_ns =
          std::min(now_ns, std::ranges::max(may_be_paused_until_ns_[dir]));
      context_.latest.paused_ns[dir] += until_ns - std::min(until_ns, last_frame_ns_);
    }
    last_frame_ns_ = std::max(last_frame_ns_, now_ns);
  }

  void set_duration(analysis::Pause& pause) const {
    if (const double rate = context_.rates.bits_per_second(pause.dir); rate > 0)
      pause.duration_ns = quanta_ns(pause.quanta, rate);
  }

  // A recording that was overwritten tells its rate only at its end, so until then its pauses wait.
  void tell(const News& news) {
    waiting_.push_back(news);
    const bool knows_rates =
        context_.rates.bits_per_second(0) > 0 && context_.rates.bits_per_second(1) > 0;
    tell_waiting(is_recording_ && !knows_rates ? kMostWaitingPauses : 0);
  }

  void tell_waiting(std::size_t most_left) {
    for (; waiting_.size() > most_left; waiting_.pop_front()) {
      if (auto* const pause = std::get_if<analysis::Pause>(&waiting_.front())) {
        set_duration(*pause);
        context_.listener.pause(*pause);
      } else {
        context_.listener.pauses_unknown(std::get<std::uint64_t>(waiting_.front()));
      }
    }
  }

  analysis::Context& context_;
  PauseDirections directions_;
  PauseRule rule_{context_};
  std::deque<News> waiting_;
  std::array<std::array<std::uint64_t, analysis::kPriorities + 1>, hw::kDirections>
      may_be_paused_until_ns_{};
  std::uint64_t last_frame_ns_ = 0;
  bool is_recording_ = false;
  bool has_pauses_ = false;
};

}  // namespace

std::unique_ptr<analysis::Decoder> make_decoder(analysis::Context& context) {
  return std::make_unique<EthernetDecoder>(context);
}

}  // namespace ibscope::ethernet
