#include "view/server.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <sodium.h>

#include <thread>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "terminal.hpp"

// tools/viewer builds these in.
extern "C" const char ibscope_page_html[], ibscope_page_script[], ibscope_page_style[];

namespace ibscope::cli {
namespace {

constexpr const char* kAddress = "127.0.0.1";
constexpr std::size_t kLargestBody = 2 << 20;
constexpr std::size_t kServerThreads = 8;
constexpr const char* kPlainText = "text/plain; charset=utf-8";

std::string new_token() {
  std::array<std::uint8_t, 24> bytes{};
  if (sodium_init() < 0) throw IoError("there is no source of random numbers");
  randombytes_buf(bytes.data(), bytes.size());
  return to_hex(bytes);
}

// Empty if the request may pass. Host keeps out a name that was pointed here, and Origin another
// page.
std::string refusal(const httplib::Request& request, int port, const std::string& token) {
  const std::string host = lower_case(request.get_header_value("Host"));
  if (host != fmt::format("{}:{}", kAddress, port) && host != fmt::format("localhost:{}", port))
    return "This is not the viewer's address.";
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
    return "Only the viewer's own page may call it.";
  const std::string given = request.get_param_value("token");
  if (given.size() != token.size() || sodium_memcmp(given.data(), token.data(), token.size()) != 0)
    return "This link is not of the viewer that is running now. Open the URL that 'ibscope view' "
           "has printed.";
  return {};
}

Request parameters_of(const httplib::Request& request) {
  Request result{{request.params.begin(), request.params.end()}};
  if (request.method != "POST") return result;
  const Json body = analysis::parse_object(request.body);
  if (body.is_null()) throw InputError("the request is no JSON object");
  for (const auto& [name, value] : body.items())
    result.values[name] = value.is_string() ? value.get<std::string>() : dump(value);
  return result;
}

void answer(const Route& route, const httplib::Request& request, httplib::Response& response) {
  Json result;
  try {
    result = route.answer(parameters_of(request));
  } catch (const std::exception& error) {
    response.status = dynamic_cast<const InputError*>(&error) != nullptr ? 400 : 500;
    result = {{"error", error.what()}};
  }
  // With a charset the library does not compress it, which would take longer than sending it.
  response.set_content(dump(result), "application/json; charset=utf-8");
}

std::string page_with(const std::string& token) {
  constexpr std::string_view kPlace = "{token}";
  std::string html = ibscope_page_html;
  for (std::size_t at = 0; (at = html.find(kPlace)) != std::string::npos;)
    html.replace(at, kPlace.size(), token);
  return html;
}

}  // namespace

void serve(std::uint16_t port, const Routes& routes,
           const std::function<void(const std::string& url)>& ready) {
  const std::string token = new_token();
  httplib::Server server;
  // The library's default is one for each core, and each stack takes address space.
  server.new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
  // The library's default would let another program share the port.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true)
      .set_payload_max_length(kLargestBody)
      .set_keep_alive_timeout(1)
      .set_keep_alive_max_count(1000);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "same-origin"},
       {"Cache-Control", "no-store"}});
  const int bound = port == 0                             ? server.bind_to_any_port(kAddress)
                    : server.bind_to_port(kAddress, port) ? port
                                                          : -1;
  if (bound < 0)
    throw IoError(fmt::format("cannot listen on port {}: {}; --port 0 takes a free one", port,
                              std::strerror(errno)));

  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const std::string why = refusal(request, bound, token);
    if (why.empty()) return httplib::Server::HandlerResponse::Unhandled;
    response.status = 403;
    response.set_content(why + '\n', kPlainText);
    return httplib::Server::HandlerResponse::Handled;
  });
  const auto file = [&server](const std::string& path, const std::string& content,
                              const std::string& type) {
    server.Get(path, [=](const auto&, httplib::Response& response) {
      response.set_content(content, type + "; charset=utf-8");
    });
  };
  file("/", page_with(token), "text/html");
  file("/page.js", ibscope_page_script, "text/javascript");
  file("/page.css", ibscope_page_style, "text/css");
  for (const auto& named : routes) {
    const auto handle = [&named](const auto& request, auto& response) {
      answer(named.second, request, response);
    };
    const std::string path = "/api/" + named.first;
    named.second.changes ? server.Post(path, httplib::Server::Handler(handle))
                         : server.Get(path, handle);
  }

  const std::jthread watcher([&server](const std::stop_token& ended) {
    for (; !ended.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
      if (stop_requested()) server.stop();
    }
  });
  ready(fmt::format("http://{}:{}/?token={}", kAddress, bound, token));
  server.listen_after_bind();
}

}  // namespace ibscope::cli
