#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "extractors.hpp"
#include "ibscope/error.hpp"

namespace ibscope::trigger {

// An InputError whose message lacks only this place.
struct PlacedError : InputError {
  PlacedError(std::string where, const std::string& message)
      : InputError(message), place(std::move(where)) {}

  std::string place;
};

// Calls `work`, and gives the place to an InputError from it that has none yet.
template <typename Work>
auto at_place(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const PlacedError&) {
    throw;
  } catch (const InputError& error) {
    throw PlacedError(place, error.what());
  }
}

// Refuses more users of a resource than there is room for, at the first that does not fit. There is
// one place for each user.
void require_room(const std::vector<std::string>& places, std::size_t available,
                  std::string_view what);

// Where the hardware keeps each variable. The sequencer's own counters, timers and values are
// cheap, but do little. A variable that has a key or needs arithmetic gets a key table.
struct Placements {
  Placements(const Program& program, const Capacity& capacity, Extractors& extractors);

  // The words of a number that is used with a value. Throws unless they line up with the value's.
  [[nodiscard]] std::vector<Extractors::Word> lined_up(std::vector<Extractors::Word> words,
                                                       const Entry& value) const;

  std::vector<Placement> of;
  // The places of those that take the sequencer's own. A keyed timer takes one of its timers too.
  std::vector<std::string> counters;
  std::vector<std::string> timers;
  std::vector<std::string> values;
  std::uint8_t tables_used = 0;   // One bit for each
  std::uint8_t keyed_timers = 0;  // One bit for each
};

}  // namespace ibscope::trigger
