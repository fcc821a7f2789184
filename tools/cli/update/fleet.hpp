#pragma once

#include <vector>

#include "update/changes.hpp"

namespace ibscope::cli {

struct FleetOptions {
  bool json = false;
  bool keep_going = false;  // After an analyzer has failed
};

// First asks every analyzer whether it would take the change, and then makes it on one after the
// other. Prints what each ran before and runs now, and gives the exit status.
int change_fleet(std::vector<UpdateTarget>& targets, Change change, ChangeOptions options,
                 const FleetOptions& fleet);

}  // namespace ibscope::cli
