#pragma once

#include <cstdint>
#include <string>

// After every test, main() checks that the kernel has logged no warning, that no card has touched
// memory that was not its own, and that no memory has leaked.
namespace ibscope::testing {

// The running test provokes a warning with this text, and fails if none comes.
void expect_in_kernel_log(const std::string& text);
// The same, for one that may or may not come.
void allow_in_kernel_log(const std::string& text);
// The running test breaks a card so that it goes on with its transfers.
void allow_refused_transfers();
// The running test fails unless so much memory stays allocated.
void expect_kept_pages(std::int64_t pages);

// Live slab objects that were allocated by or beneath the function. Needs slub_debug=U.
std::uint64_t slab_objects_from(const std::string& function, bool directly);

}  // namespace ibscope::testing
