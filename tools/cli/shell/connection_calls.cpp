// Endpoints, service points and connections.

#include <bit>

#include "ibscope/units.hpp"
#include "shell/object_calls.hpp"

namespace ibscope::cli::shell {
namespace {

using rdma::Ep;
using enum rdma::Sort;

constexpr Parameter kPrivateData{
    "data", "", "Private data: up to 56 bytes, of which zeros at the end are lost"};

Parameters endpoint_parameters() {
  return {
      {"type", "", "rc (default), or ud for datagrams"},
      {"depth", "",
       "How much work each queue holds. Work counts until its completion is taken. Default: 256"},
      {"mtu", "", "256 to 4096. Default: the path's, or 1024 on the model"},
      {"sl", "", "The service level. Default: 0"},
      {"ack_timeout", "",
       "The ACK time-out, such as 100us. It is rounded up to 4.096 us times a power of two. "
       "Default: the path's, or 4.2 ms "
       "on the model"},
      {"retries", "", "0 to 7 (default)"},
      {"rnr_retries", "", "0 to 6, or 7 (default) for no limit"},
      {"rnr_timer", "",
       "The timer code, 0 to 31, that its RNR NAKs carry. Default: 6, which is 80 us"},
      {"psn", "", "Its first PSN, on the model. Default: drawn from the seed"}};
}

rdma::EndpointOptions endpoint_options(const Arguments& given, rdma::EndpointOptions options = {}) {
  const auto take = [&given](auto& target, std::string_view name, std::uint64_t low,
                             std::uint64_t high) {
    if (given.has(name))
      target = given.small<std::remove_reference_t<decltype(target)>>(name, low, high);
  };
  if (given.has("type"))
    options.datagram = given.choice<bool>("type", std::array<std::string_view, 2>{"rc", "ud"});
  take(options.depth, "depth", 1, 16384);
  take(options.service_level, "sl", 0, 15);
  take(options.retries, "retries", 0, 7);
  take(options.rnr_retries, "rnr_retries", 0, rdma::kForEver);
  take(options.rnr_timer, "rnr_timer", 0, 31);
  if (given.has("psn"))
    options.first_psn = given.small<std::uint32_t>("psn", 0, sim::network::kPsnMask);
  if (given.has("mtu")) options.mtu = given.small<std::uint32_t>("mtu", 256, 4096);
  if (options.mtu && !std::has_single_bit(*options.mtu))
    Arguments::refuse("mtu", "it is no power of two");
  if (given.has("ack_timeout")) {
    std::uint8_t code = 1;
    while (sim::network::timeout_ns(code) < given.time_ns("ack_timeout")) ++code;
    options.ack_timeout = code;
  }
  return options;
}

Json create_endpoint(Arguments& given) {
  const auto evd = [&given](std::string_view name) {
    return given.handle_or_null<rdma::Evd>(given.has(name) ? name : "evd", kEvd);
  };
  const rdma::EndpointOptions options = endpoint_options(given);
  const rdma::Session::Dispatchers evds{evd("recv_evd"), evd("request_evd"), evd("connect_evd")};
  return given.session.create_ep(given.pz(), evds, options, given.text_or_empty("name")).name;
}

Json renew_endpoint(Arguments& given) {
  given.session.renew(given.ep(), endpoint_options(given, given.ep().options));
  return {};
}

Json create_service_point(Arguments& given, std::uint16_t port, Ep* ep) {
  auto* const evd = given.handle_or_null<rdma::Evd>("evd", kEvd);
  rdma::Ia& ia = ep != nullptr ? *ep->ia : given.ia();
  return given.session.create_sp(ia, port, evd, ep, given.text_or_empty("name")).name;
}

Json connect_endpoint(Arguments& given) {
  Ep& ep = given.ep();
  Json to = given.has("to") ? given.value("to") : Json();
  if (to.is_null() || (to.is_string() && given.session.handles.knows(to)))
    to = attributes_of(given.handle<rdma::Object>("to", {kPsp, kRsp, kIa}));
  const std::string address = to.is_object() ? analysis::text_in(to, "address") : given.text("to");
  const bool has_port = !given.has("port") && to.contains("port");
  const auto port =
      has_port ? static_cast<std::uint16_t>(Arguments::member(to, "to", "port", UINT16_MAX))
               : given.small<std::uint16_t>("port", 1);
  given.session.connect(ep, address, port, given.text_or_empty("data"), given.time_ns("timeout"));
  return {};
}

Json connect_alike(Arguments& given) {
  if (!given.has("like")) Arguments::refuse("like", "it is missing");
  const Ep& like = given.handle<Ep>("like", {kEp});
  if (like.state != Ep::State::kConnected) {
    throw rdma::Failure(rdma::kInvalidState,
                        fmt::format("{} is {}, not connected", like.name, like.state_name()));
  }
  given.session.connect(given.ep(), like.peer, like.port, given.text_or_empty("data"),
                        given.time_ns("timeout"));
  return {};
}

Json accept_request(Arguments& given) {
  auto& cr = given.handle<rdma::Cr>("cr", {kCr});
  rdma::Session& session = given.session;
  rdma::Object* ep = given.has("ep") ? &given.ep() : session.handles.find(cr.reserved_ep);
  if (ep == nullptr) {
    ep = session.handles.latest(kEp, [&cr](rdma::Object& other) {
      const auto& candidate = static_cast<Ep&>(other);
      return candidate.ia == cr.ia && candidate.state == Ep::State::kUnconnected &&
             !candidate.options.datagram;
    });
  }
  if (ep == nullptr)
    throw rdma::Failure(rdma::kInvalidHandle, fmt::format("{} has no unconnected ep", cr.ia->name));
  session.accept(cr, static_cast<Ep&>(*ep), given.text_or_empty("data"));
  return ep->name;
}

void join(rdma::Session& session, Ep& asking, Ep& answering, std::uint64_t timeout_ns) {
  const std::uint64_t deadline_ns = session.deadline(timeout_ns);
  rdma::Sp& sp = session.create_sp(*answering.ia, 0, nullptr, nullptr);
  try {
    session.connect(asking, answering.ia->adapter->address, sp.port, "", timeout_ns);
    if (const auto request = session.wait({sp.evd}, deadline_ns))
      session.accept(static_cast<rdma::Cr&>(session.handles.named(request->request_name)),
                     answering, "");
  } catch (const rdma::Failure&) {
    session.free(sp);
    throw;
  }
  session.free(sp);
  for (Ep* const end : {&asking, &answering}) session.await_connection(*end, deadline_ns);
}

Json make_pair(Arguments& given) {
  rdma::Session& session = given.session;
  const rdma::EndpointOptions options = endpoint_options(given);
  const std::uint64_t timeout_ns = given.time_ns("timeout");
  const auto names = session.backend.adapter_names();
  std::vector<rdma::Pz*> zones;
  std::vector<Ep*> ends;
  try {
    for (const std::string& adapter : {names.front(), names[1 % names.size()]}) {
      auto* const open = static_cast<rdma::Ia*>(session.handles.latest(kIa, [&](rdma::Object& ia) {
        return static_cast<rdma::Ia&>(ia).adapter_name == adapter;
      }));
      zones.push_back(&session.create_pz(open != nullptr ? *open : session.open(adapter)));
      ends.push_back(&session.create_ep(*zones.back(), {}, options));
    }
    if (!options.datagram) join(session, *ends[0], *ends[1], timeout_ns);
  } catch (const rdma::Failure&) {
    // Otherwise they would be the latest, and so the defaults of later calls.
    for (Ep* const end : ends) session.free(*end);
    for (rdma::Pz* const zone : zones) session.free(*zone);
    throw;
  }
  return Json::array({ends[0]->name, ends[1]->name});
}

std::vector<Call> endpoint_calls() {
  const Parameter ep = handle_parameter(kEp);
  return {
      {"pair",
       "Returns two endpoints, connected unless they are for datagrams, in new zones of the first "
       "two adapters",
       endpoint_parameters() + Parameters{kTimeout}, make_pair, true},
      {"ep_create", "Makes an endpoint",
       Parameters{kZone,
                  {"evd", "", "The dispatcher for all its events. Default: a new one"},
                  {"recv_evd", "", "The dispatcher for receive completions"},
                  {"request_evd", "", "The dispatcher for all other completions"},
                  {"connect_evd", "", "The dispatcher for connection events"}} +
           endpoint_parameters() + Parameters{kName},
       create_endpoint},
      {"ep_modify", "Changes an endpoint that has no connection and no posted work",
       Parameters{ep} + endpoint_parameters(), renew_endpoint},
      {"ep_reset",
       "Gives a disconnected endpoint a new QP, so that it can connect again",
       {ep},
       renew_endpoint},
      query_call("ep_query", kEp,
                 "Returns an endpoint's state, QP and dispatchers. For datagrams, the result can "
                 "be passed as `to`"),
      {"ep_get_status",
       "Returns an endpoint's state",
       {ep},
       [](Arguments& given) { return Json(given.ep().state_name()); }},
      free_call("ep_free", kEp, "Frees an endpoint, with its connection and posted work"),
  };
}

std::vector<Call> service_calls() {
  const Parameter port{"port", "7471", "The connection qualifier"};
  const Parameter evd{"evd", "", "The dispatcher for its connection requests. Default: a new one"};
  const Parameter ep = handle_parameter(kEp);
  return {
      {"psp_create",
       "Makes a service point, which listens for connection requests",
       {kAdapter, port, evd, kName},
       [](Arguments& given) {
         return create_service_point(given, given.small<std::uint16_t>("port", 1), nullptr);
       }},
      {"psp_create_any",
       "Listens on any free port",
       {kAdapter, evd, kName},
       [](Arguments& given) { return create_service_point(given, 0, nullptr); }},
      query_call("psp_query", kPsp,
                 "Returns a service point's address and port. The result can be passed as `to`"),
      free_call("psp_free", kPsp),
      {"rsp_create",
       "Listens for one request, for this endpoint",
       {ep, port, evd, kName},
       [](Arguments& given) {
         return create_service_point(given, given.small<std::uint16_t>("port", 1), &given.ep());
       }},
      query_call("rsp_query", kRsp, "Returns a reserved service point's address and port"),
      free_call("rsp_free", kRsp),
      {"ep_connect",
       "Starts to connect an endpoint. An event reports the outcome",
       {ep,
        {"to", "", "An address, an adapter, a service point or its query. Default: the latest psp"},
        port,
        kPrivateData,
        kTimeout},
       connect_endpoint},
      {"ep_dup_connect",
       "Connects an endpoint to the same address and port as another",
       {ep,
        {"like", "", "The other endpoint, which must be the active side of its connection"},
        kPrivateData,
        kTimeout},
       connect_alike},
      query_call("cr_query", kCr, "Returns a connection request's peer and private data"),
      {"cr_accept",
       "Accepts a request, and returns the endpoint",
       {handle_parameter(kCr),
        {"ep", "", "Default: the reserved one, or the adapter's latest unconnected one"},
        kPrivateData},
       accept_request},
      free_call("cr_reject", kCr, "Rejects a request"),
      {"cr_handoff",
       "Passes a request to another service point of its adapter, where it gets a new handle",
       {handle_parameter(kCr), {"port", "", "The port of the other service point"}},
       [](Arguments& given) {
         given.session.hand_off(given.handle<rdma::Cr>("cr", {kCr}),
                                given.small<std::uint16_t>("port", 1));
         return Json();
       }},
      {"ep_disconnect",
       "Ends the connection, and flushes its work. An event follows at both ends",
       {ep},
       [](Arguments& given) {
         given.session.disconnect(given.ep());
         return Json();
       }},
  };
}

}  // namespace

std::vector<Topic> connection_topics() {
  return {{"Endpoints", endpoint_calls()}, {"Connections", service_calls()}};
}

}  // namespace ibscope::cli::shell
