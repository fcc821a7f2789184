#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <cstdint>
#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

#include "ibscope/device/transport.hpp"

namespace ibscope::sim {

// A host's RAM, as a device sees it: a ring whose pages are scattered above 4 GiB, with a hole
// after each. An access to anything but the ring and its descriptors gets an error.
class HostMemory : public sc_core::sc_module {
 public:
  HostMemory(const sc_core::sc_module_name& name, std::uint64_t seed);

  device::Ring allocate(std::uint64_t segment_bytes, std::uint32_t segments);

  tlm_utils::passthrough_target_socket<HostMemory> socket{"socket"};

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::uint8_t* memory) const;
  };

  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  bool read(tlm::tlm_generic_payload& payload) const;
  bool write(const tlm::tlm_generic_payload& payload);

  std::uint64_t seed_;
  std::unique_ptr<std::uint8_t, Unmap> ring_{nullptr, Unmap{0}};
  std::vector<std::uint32_t> page_in_slot_;
  std::vector<std::uint64_t> descriptors_;
};

}  // namespace ibscope::sim
