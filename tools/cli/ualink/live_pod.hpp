#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "process.hpp"

namespace ibscope::cli {

// The page's pod, which stays alive in a process of its own and takes one call at a time.
//
// The page shows the trace that a script of all calls so far would give. At a script's end the pod
// settles: credits return, and faults run out. The live pod must not, or the next call would find
// it changed. So each call is first tried in a forked copy of the pod, which records the call, and
// then settles and records that too. Only a call that is kept reaches the pod itself.
class LivePod {
 public:
  // A call of the shell, and its values by name.
  struct Step {
    std::string call;
    Json values;
  };

  struct Trial {
    Json result;
    std::string timeout;  // In place of a result. The call has had its effect all the same
    Json faults;          // As pod_faults gives them after the call
    // What was recorded, in order: the call's traffic, and then the pod's settling.
    std::vector<std::string> traces;
  };

  // Only while the process has no other thread.
  LivePod();

  // Records at most `room` frames, into the two paths. A trace that would have no room is left
  // out. Throws InputError if the pod refuses the call.
  Trial try_step(const Step& step, std::uint64_t room, const std::vector<std::string>& paths);
  // Does not wait for it.
  void keep_step(const Step& step);

 private:
  Process process_;
};

}  // namespace ibscope::cli
