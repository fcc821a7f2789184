#include "front_end_hooks.hpp"
#include "ualink/dissection.hpp"
#include "ualink/pod_calls.hpp"
#include "ualink/pod_routes.hpp"

namespace ibscope::ualink {

const cli::FrontEnd& cli_descriptor() {
  static constexpr cli::FrontEnd kFrontEnd{.shell_topics = cli::shell::pod_topics,
                                           .add_routes = cli::add_pod_routes,
                                           .dissection = upli_dissection};
  return kFrontEnd;
}

}  // namespace ibscope::ualink
