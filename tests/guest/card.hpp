#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "conformance/conformance.hpp"

// The guest's view of its simulated cards, for tests that run in tools/vm.
namespace ibscope::testing {

inline const std::string kNode = "/dev/ibscope0";
inline const std::string kSlot = "0000:00:10.0";
inline const std::string kSysfs = "/sys/class/ibscope/ibscope0/";
inline const std::string kPciDevice = "/sys/bus/pci/devices/" + kSlot + "/";
inline const std::string kPciDriver = "/sys/bus/pci/drivers/ibscope/";

// Runs `ibscope-card` with these words, which spaces separate, and gives its output.
std::string card(const std::string& words);
// Puts the script on a card's link. `flags` are further ones of `ibscope-card link`.
void connect(const Script& script, const std::string& flags = "");
void connect_endless_traffic();
// Since the last call.
std::map<std::string, std::uint64_t> bus_counts(int number = 0);
bool is_bus_master();

std::uint64_t read_number(const std::string& path);
// Gives 0 or errno.
int write_text(const std::string& path, const std::string& text);
bool booted_with(const std::string& flag);
// False if it has not come true after a minute.
bool eventually(const std::function<bool()>& condition);
// If the thread is asleep in this system call, the call's third argument.
std::optional<std::uintptr_t> asleep_in(pid_t thread, long system_call);

void unload_module();
void load_module();

}  // namespace ibscope::testing
