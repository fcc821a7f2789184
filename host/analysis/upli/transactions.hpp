#pragma once

#include <list>
#include <unordered_map>

#include "analysis/context.hpp"
#include "analysis/json.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::analysis {

// Pairs UPLI's requests with their data and their responses, as rows of the transport level.
class Transactions {
 public:
  static constexpr std::string_view kBadStatus = "error status";
  static constexpr std::string_view kBadData = "data error";

  explicit Transactions(Context& context) : context_(context) {}

  void add(const protocol::Subject& subject);
  // The trace lacks what came next.
  void give_up();
  void finish(const Json& summary);

 private:
  struct Open;
  using Place = std::list<Open>::iterator;
  using Number = std::optional<std::uint64_t>;

  struct Open {
    Row row;
    Number tag, src, port;
    std::optional<upli::Channel> answer;  // Nothing if the command does not tell
    std::uint64_t beats_to_send = 0;
    std::uint64_t beats_to_come = 1;
    bool knows_beats = false;
    std::list<Place>::iterator among_senders;
  };

  // A tag that was used again, unless the response comes in the same cycle.
  struct Clash {
    Place earlier;
    Number cycle;
    Finding finding;
  };
  struct Responses {
    Number last_tag;
    std::vector<Finding> held;  // Until it is clear that the channel is tapped
  };

  Responses& responses(upli::Channel channel) {
    return responses_[channel == upli::Channel::kReadResponse ? 0 : 1];
  }
  void release_held(upli::Channel channel);
  void settle_clash();
  void add_stray(const protocol::Subject& subject);
  void check_beats(Open& open, const upli::Frame& last);
  Row row_of(const protocol::Subject& subject);
  void add_request(const protocol::Subject& subject);
  void check_tag(const Open& request, Number cycle);
  void add_data(const protocol::Subject& subject);
  void add_response(const protocol::Subject& subject);
  void stop_sending(Open& open);
  void close(Place place);
  // One that has been answered in part, and had no signal to mark its last beat, counts as whole.
  [[nodiscard]] bool is_unfinished(const Open& open) const {
    return marks_last_beats_ || !open.row.latency_ns;
  }
  void abandon(Place place, std::string_view why);

  Context& context_;
  std::list<Open> open_;
  std::unordered_map<std::uint64_t, std::vector<Place>> by_tag_;
  std::array<std::list<Place>, upli::kPorts> senders_;  // Those whose data is due, in order
  Patience patience_;
  std::optional<Clash> clash_;
  std::array<Responses, 2> responses_;
  bool marks_last_beats_ = false;
  bool has_data_ = false;
  bool has_lost_requests_ = false;
};

}  // namespace ibscope::analysis
