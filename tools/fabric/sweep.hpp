#pragma once

#include <functional>
#include <map>

#include "fabric/fabric.hpp"
#include "ibscope/protocol/fields.hpp"

namespace ibscope::fabric {

// Builds a fabric from the answers to SMPs. A later answer replaces an earlier one.
class Sweep {
 public:
  Sweep();

  // Passes over anything but a good answer. Throws InputError past the limits.
  void add(const protocol::Subject& subject);
  // Without the nodes that have been cut off.
  [[nodiscard]] Fabric result() const&;
  Fabric result() &&;
  // Of the node that has it now. Null if either is unknown.
  [[nodiscard]] const std::string* description_of(std::uint32_t lid) const;

  // Is called before the first answer of each sweep but the first.
  std::function<void()> on_new_sweep;

 private:
  struct Answer {
    std::uint16_t attribute;
    std::uint32_t modifier;
    Attribute::Data data;
  };
  // Where a route ends. Directed routes make a tree, whose roots are senders and LIDs.
  struct Place {
    std::optional<std::uint32_t> parent;
    std::uint32_t exit = 0;  // The parent's port
    std::optional<End> end;
    std::vector<std::uint32_t> children;
    std::vector<Answer> waiting;  // Until it is known which node this is
  };
  struct History {
    std::uint64_t answered = 0;  // When it last did, in answers
    std::uint64_t cut = 0;       // When it last lost a link
  };

  std::uint32_t place_for(std::uint64_t key, std::optional<std::uint32_t> parent,
                          std::uint32_t exit);
  std::uint32_t place_of_lid(std::uint32_t lid);
  std::optional<std::uint32_t> place_of(const protocol::Subject& subject, std::uint8_t* mad);
  void identify(std::uint32_t place, const Attribute& info);
  void settle(std::uint32_t place, End end);
  void forget_beyond(std::uint32_t place);
  void join(const Place& child);
  void cut(End end);
  void apply(End end, const Answer& answer);
  void take_port(End end, const Attribute& info);
  void finish(Fabric& fabric) const;

  Fabric fabric_;
  std::vector<Place> places_;
  std::unordered_map<std::uint64_t, std::uint32_t> place_by_key_;
  std::vector<History> histories_;
  std::unordered_map<std::uint32_t, End> lids_;
  std::vector<std::uint32_t> new_lids_;
  std::uint64_t answers_ = 0;
  std::uint64_t waiting_ = 0;
  std::uint64_t refused_ = 0;
  std::string first_refusal_;
  std::optional<std::uint32_t> first_place_;
  bool has_moved_on_ = false;
};

}  // namespace ibscope::fabric
