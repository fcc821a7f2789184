#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "view/request.hpp"

namespace ibscope::cli {

// Serves the page, and each route as /api/NAME, on the loopback address until a stop is requested.
// `ready` gets the URL, which holds the token that every request needs.
void serve(std::uint16_t port, const Routes& routes,
           const std::function<void(const std::string& url)>& ready);

}  // namespace ibscope::cli
