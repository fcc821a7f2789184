#include "kernel/kernel.hpp"

#include <cstdlib>

// SystemC's library refers to this, though we have a main() of our own and never call it.
int sc_main(int /*argc*/, char* /*argv*/[]) { return EXIT_FAILURE; }

namespace ibscope::sim {

Kernel::Kernel() {
  select();
  sc_core::sc_set_time_resolution(1, sc_core::SC_FS);
}

Kernel::~Kernel() {
  // The search frees the cancelled events that are still queued, which the context does not.
  sc_core::sc_time unused;
  context_->next_time(unused);
  context_.reset();
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = nullptr;
}

void Kernel::select() {
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context_.get();
}

}  // namespace ibscope::sim
