#include "rdma/socket_address.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <array>
#include <cstring>

#include "ibscope/text.hpp"
#include "rdma/status.hpp"

namespace ibscope::rdma {

SocketAddress::SocketAddress(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int cause = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw Failure(kInvalidAddress, fmt::format("{}: {}", in_quotes(host), gai_strerror(cause)));
  std::memcpy(&storage_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
}

std::string address_text(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  if (address == nullptr) return {};
  const socklen_t bytes =
      address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  return getnameinfo(address, bytes, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0
             ? text.data()
             : "";
}

}  // namespace ibscope::rdma
