#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>

namespace ibscope::rdma {

// An IPv4 or IPv6 address with a port.
class SocketAddress {
 public:
  // From digits or a host's name. Throws Failure.
  SocketAddress(const std::string& host, std::uint16_t port);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }

 private:
  sockaddr_storage storage_{};
};

// Without the port. Empty if it is no IP address.
std::string address_text(const sockaddr* address);

}  // namespace ibscope::rdma
