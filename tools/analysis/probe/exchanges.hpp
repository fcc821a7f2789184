#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/context.hpp"
#include "analysis/json.hpp"
#include "ibscope/protocol/probe.hpp"

namespace ibscope::probe {

// Such as "r.resp slverr", if a field of the frame has one of its bad values.
std::optional<std::string> bad_value_in(const protocol::Subject& frame);
bool reports_bad_value(const analysis::Row& row);

// Makes a transport row of each request and its answer. Requests with the same key are answered in
// their order, as on AXI.
class Exchanges {
 public:
  Exchanges(analysis::Context& context, const Description& description);

  void add(const protocol::Subject& frame, std::size_t channel);
  // As Decoder::interrupt().
  void interrupt(const Record& event);
  void finish(const analysis::Json& summary);

 private:
  // The channel that asks, and then the values of the key's fields.
  using Key = std::vector<std::uint64_t>;
  using Fields = std::vector<const protocol::Field*>;

  struct Role {
    std::optional<std::size_t>
        asking_channel;  // Its own number if it asks. Nothing if it does neither
    Fields key;
    const protocol::Field* until = nullptr;
  };
  struct Open {
    analysis::Row row;
    Key key;
  };
  using Place = std::list<Open>::iterator;

  [[nodiscard]] std::optional<Key> key_of(const protocol::Subject& frame, const Role& role) const;
  analysis::Row row_of(const protocol::Subject& frame);
  void add_request(const protocol::Subject& frame, const Key& key);
  void add_answer(const protocol::Subject& frame, std::size_t channel, const Key& key);
  void add_stray(const protocol::Subject& frame, const Role& role);
  // It must be the oldest with its key.
  void close(Place place);
  void settle_gap();
  void abandon_oldest(std::string_view why);
  void name_blind_rules(const analysis::Json& summary);

  analysis::Context& context_;
  const Description& description_;
  std::vector<Role> roles_;  // One for each channel
  std::list<Open> open_;     // The oldest first
  std::map<Key, std::deque<Place>> by_key_;
  std::size_t saved_answers_ = 0;  // In all that are open
  analysis::Patience patience_;
  bool is_after_gap_ = false;  // No frame has followed it yet
  bool has_lost_requests_ = false;
  bool has_queued_ = false;  // Several with one key were open together
  bool has_strays_ = false;
};

}  // namespace ibscope::probe
