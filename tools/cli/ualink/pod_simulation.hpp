#pragma once

#include "shell/context.hpp"
#include "ualink/pod/pod.hpp"

// The pod as the shell's bus. All of these throw Failure if the call is out of place.
namespace ibscope::cli::shell {

void open_pod(Context& context, const sim::pod::Parameters& parameters,
              const sim::pod::TapPlace& tap);
sim::pod::Pod& pod_of(const Context& context);
void move_tap(const Context& context, const sim::pod::TapPlace& tap);

}  // namespace ibscope::cli::shell
