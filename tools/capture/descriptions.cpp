#include "capture/descriptions.hpp"

#include "front_end.hpp"

namespace ibscope::capture {

const protocol::Description* description_in_replay(const sim::Setup& setup) {
  return sim::open_source(setup, {setup.protocol})->description();
}

trigger::Capacity capacity_for(const protocol::Description* description) {
  trigger::Capacity capacity;
  if (description != nullptr) capacity.protocol = description->matched_protocol();
  return capacity;
}

}  // namespace ibscope::capture
