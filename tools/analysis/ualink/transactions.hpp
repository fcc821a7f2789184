#pragma once

#include <list>
#include <unordered_map>

#include "analysis/context.hpp"
#include "analysis/json.hpp"
#include "analysis/ualink/upli_beats.hpp"
#include "analysis/ualink/upli_outcome.hpp"

namespace ibscope::analysis {

// Pairs UPLI's requests with their data and their responses, as rows of the transport level.
// What we do not know the meaning of gives a status that starts with "unknown", and no finding.
class Transactions {
 public:
  explicit Transactions(Context& context) : context_(context) {}

  // With the recording's settings.
  void begin(const Json& settings);
  void add(const protocol::Subject& subject);
  // The trace lacks what came next.
  void give_up();
  void finish(const Json& summary);

 private:
  struct Open;
  using Place = std::list<Open>::iterator;
  using Number = std::optional<std::uint64_t>;

  // The response channels, as bits.
  static constexpr unsigned kOnRead = 1;
  static constexpr unsigned kOnWrite = 2;
  static constexpr unsigned kOnEither = kOnRead | kOnWrite;

  struct Open {
    Row row;
    Number tag, src, port;
    bool knows_command = false;  // Otherwise it may need no response, and no tag of its own
    unsigned answer_on = kOnEither;
    UpliBeats data, response;
    bool is_answered = false;  // Further beats may come, but need not
    bool saw_last_beat = false;
    bool lacks_status = false;
    bool was_refused = false;           // With a status other than 0
    std::list<Place>* queue = nullptr;  // Where it waits for data, if it does
    std::list<Place>::iterator in_queue;
  };

  // Data has no tag. It goes to the oldest request of its port that must have more, or else to the
  // latest that may.
  struct DataQueues {
    std::list<Place> due;
    std::list<Place> optional;
  };

  // A tag that was used again, unless the response comes in the same cycle.
  struct Clash {
    Place earlier;
    Number cycle;
    Finding finding;
  };
  struct HeldFinding {
    unsigned channels = 0;  // It waits until it is clear that these are tapped
    Finding finding;
  };

  static unsigned bit_of(upli::Channel channel) {
    return channel == upli::Channel::kReadResponse ? kOnRead : kOnWrite;
  }
  [[nodiscard]] bool sees_answer_to(const Open& open) const {
    return (open.answer_on & ~tapped_) == 0;
  }

  Row row_of(const protocol::Subject& subject);
  void take_outcome(Row& row, const protocol::Subject& subject) const;
  void add_request(const protocol::Subject& subject);
  void check_tag(const Open& request, Number cycle);
  void settle_clash();
  void note_tapped(unsigned channels);
  void add_data(const protocol::Subject& subject);
  [[nodiscard]] std::optional<Place> taker_of_data(Number port) const;
  void wait_for_data(Place place, std::list<Place>* queue);
  void add_response(const protocol::Subject& subject);
  std::optional<Place> request_of(const upli::Frame& response);
  void add_stray(const protocol::Subject& subject);
  void judge_beats(Open& open, const UpliBeats& beats, bool saw_their_end);
  void give_out(Row&& row);
  void close(Place place);
  void abandon(Place place, std::string_view why);
  void give_notices();

  Context& context_;
  std::list<Open> open_;
  std::unordered_map<std::uint64_t, std::vector<Place>> by_tag_;
  std::array<DataQueues, upli::kPorts> data_queues_;
  Patience patience_;
  std::optional<Clash> clash_;
  std::vector<HeldFinding> held_;
  unsigned tapped_ = 0;  // The response channels that are known to be
  Number last_read_tag_;
  std::uint64_t failed_ = 0;
  std::uint64_t unknown_ = 0;
  bool is_of_pod_ = false;
  bool has_data_ = false;
  bool has_lost_requests_ = false;
};

}  // namespace ibscope::analysis
