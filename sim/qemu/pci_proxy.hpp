#pragma once

#include "qemu/card.hpp"
#include "qemu/socket.hpp"

namespace ibscope::sim {

// Takes one message of QEMU 7.2's x-pci-proxy-dev, has the card act on it, and answers.
void serve_proxy_message(const Socket& socket, Card& card);

}  // namespace ibscope::sim
