// Connections, posted work, and the events that come of them.

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/bytes.hpp"
#include "rdma/session.hpp"

namespace ibscope::rdma {
namespace {

using State = Ep::State;

void check_state(const Ep& ep, bool is_right, std::string_view wanted) {
  if (!is_right)
    throw Failure(kInvalidState, fmt::format("{} is {}, not {}", ep.name, ep.state_name(), wanted));
}

void check_connection(const Ep& ep, const std::string& private_data) {
  if (ep.options.datagram)
    throw Failure(kInvalidState,
                  fmt::format("{} is for datagrams, which need no connection", ep.name));
  if (private_data.size() > kMostPrivateBytes) {
    throw Failure(kInvalidParameter,
                  fmt::format("private data has at most {} bytes", kMostPrivateBytes));
  }
}

void check_datagram(const Ep& ep, const Work& work) {
  if (work.operation == Operation::kReceive) return;
  if (work.operation != Operation::kSend)
    throw Failure(kInvalidState,
                  fmt::format("{} is for datagrams: it only sends and receives", ep.name));
  if (!work.to) throw Failure(kInvalidParameter, "a datagram needs 'to'");
  if (work.memory.size() > ep.ia->adapter->mtu) {
    throw Failure(kLengthError, fmt::format("a datagram has at most {} bytes, not {}",
                                            ep.ia->adapter->mtu, work.memory.size()));
  }
}

}  // namespace

void Session::connect(Ep& ep, const std::string& address, std::uint16_t port,
                      const std::string& private_data, std::uint64_t timeout_ns) {
  check_connection(ep, private_data);
  check_state(ep, ep.state == State::kUnconnected, "unconnected");
  ep.endpoint->connect(address, port, private_data);
  ep.state = State::kConnecting;
  ep.peer = address;
  ep.port = port;
  connect_deadlines_.emplace(deadline(timeout_ns), ep.endpoint_id);
}

void Session::accept(Cr& cr, Ep& ep, const std::string& private_data) {
  check_connection(ep, private_data);
  if (ep.ia != cr.ia)
    throw Failure(kInvalidHandle,
                  fmt::format("{} came to {}, and {} is not there", cr.name, cr.ia->name, ep.name));
  const bool is_reserved = ep.state == State::kReserved && cr.reserved_ep == ep.id;
  check_state(ep, ep.state == State::kUnconnected || is_reserved, "unconnected");
  ep.endpoint->accept(*cr.request, private_data);
  ep.state = State::kAccepting;
  ep.peer = cr.peer;
  ep.port = cr.port;
  cr.request.reset();
  discard(cr);
}

void Session::hand_off(Cr& cr, std::uint16_t port) {
  const auto found = std::ranges::find_if(listeners_, [&](const auto& entry) {
    return entry.second->ia == cr.ia && entry.second->port == port;
  });
  if (found == listeners_.end()) {
    throw Failure(kInvalidParameter,
                  fmt::format("{} has no service point on port {}", cr.ia->name, port));
  }
  request({.type = Event::Type::kRequest,
           .id = found->first,
           .private_data = cr.private_data,
           .peer = cr.peer,
           .request = std::move(cr.request)});
  discard(cr);
}

void Session::disconnect(Ep& ep) {
  dispatch();
  check_state(ep, ep.state > State::kReserved, "connected");
  if (ep.state >= State::kDisconnecting) return;
  if (ep.state != State::kConnected)
    return change({.type = Event::Type::kDisconnected, .id = ep.endpoint_id});
  ep.endpoint->disconnect();
  ep.state = State::kDisconnecting;
}

void Session::check_post(Ep& ep, const Area& lmr, const Work& work) {
  dispatch();
  const bool receives = work.operation == Operation::kReceive;
  if (ep.options.datagram) {
    check_datagram(ep, work);
  } else if (work.to) {
    throw Failure(kInvalidParameter,
                  fmt::format("'to' is for datagrams, and {} is reliable", ep.name));
  } else {
    check_state(ep, receives ? ep.state <= State::kConnected : ep.state == State::kConnected,
                "connected");
  }
  if (lmr.pz != ep.pz) {
    throw Failure(kProtectionViolation, fmt::format("{} is in {}, and {} in {}", lmr.name,
                                                    lmr.pz->name, ep.name, ep.pz->name));
  }
  if ((receives || work.fetches()) && !lmr.access.local_write)
    throw Failure(kPrivilegesViolation, fmt::format("{} may not be written", lmr.name));
  if (ep.outstanding(work.operation) >= ep.options.depth) {
    throw Failure(kNoResources, fmt::format("the queue of {} has its {} entries; take some "
                                            "completions",
                                            ep.name, ep.options.depth));
  }
}

void Session::post(Ep& ep, Area& lmr, Work work, std::int64_t cookie) {
  check_post(ep, lmr, work);
  work.id = handles.new_id();
  work.local_key = lmr.region->local_key;
  const std::uint64_t now_ns = backend.now_ns();
  ep.endpoint->post(work);
  ++ep.outstanding(work.operation);
  ++lmr.users;
  ep.posted.insert(work.id);
  posted_.emplace(work.id, Posted{&ep, &lmr, work, cookie, now_ns});
}

void Session::post_software(Evd& evd, std::int64_t cookie) {
  if (evd.queue.size() >= evd.length)
    throw Failure(kQueueFull, fmt::format("{} holds {} events", evd.name, evd.queue.size()));
  tell(evd, evd, {.event = {.type = Event::Type::kSoftware}, .cookie = cookie});
}

void Session::tell(Evd& evd, const Object& about, Notice notice) {
  notice.object = about.id;
  notice.object_name = about.name;
  notice.time_ns = backend.now_ns();
  // CM pads it.
  std::string& data = notice.event.private_data;
  data.erase(data.find_last_not_of('\0') + 1);
  evd.queue.push_back(std::move(notice));
}

void Session::complete(Event event) {
  const auto entry = posted_.extract(event.id);
  if (entry.empty()) return;
  const auto& [ep, lmr, work, cookie, time_ns] = entry.mapped();
  --lmr->users;
  ep->posted.erase(work.id);
  const Outcome outcome = event.outcome;
  if (work.operation != Operation::kReceive)
    event.bytes = static_cast<std::uint32_t>(work.memory.size());
  if (outcome != Outcome::kSuccess) event.bytes = 0;
  Notice notice{.event = std::move(event),
                .operation = work.operation,
                .cookie = cookie,
                .posted_ns = time_ns};
  if (work.is_atomic() && outcome == Outcome::kSuccess)
    notice.original = load_little<std::uint64_t>(work.memory.data());
  tell(work.operation == Operation::kReceive ? *ep->receive_evd : *ep->request_evd, *ep,
       std::move(notice));
  if (outcome > Outcome::kFlushed && ep->state == State::kConnected)
    change({.type = Event::Type::kBroken, .id = ep->endpoint_id});
}

void Session::request(Event event) {
  const auto found = listeners_.find(event.id);
  Sp* const sp = found == listeners_.end() ? nullptr : found->second;
  if (sp == nullptr || sp->evd->queue.size() >= sp->evd->length ||
      (sp->ep != nullptr && sp->ep->state != State::kReserved)) {
    return event.request->reject();
  }
  auto made = std::make_unique<Cr>();
  made->request = std::move(event.request);
  made->peer = event.peer;
  made->port = sp->port;
  made->reserved_ep = sp->ep != nullptr ? sp->ep->id : 0;
  Cr& cr = handles.add(std::move(made), Sort::kCr, "", sp->ia, {sp->ia});
  tell(*sp->evd, *sp, {.event = std::move(event), .request_name = cr.name});
  cr.private_data = sp->evd->queue.back().event.private_data;
}

void Session::change(Event event) {
  const auto found = endpoints_.find(event.id);
  if (found == endpoints_.end()) return;
  Ep& ep = *found->second;
  const bool is_up = event.type == Event::Type::kEstablished;
  if (ep.state == State::kDisconnected || (is_up && ep.state >= State::kConnected)) return;
  ep.state = is_up ? State::kConnected : State::kDisconnected;
  if (!is_up) ep.endpoint->disconnect();
  tell(*ep.connect_evd, ep, {.event = std::move(event)});
}

void Session::dispatch() {
  while (!connect_deadlines_.empty() && connect_deadlines_.begin()->first <= backend.now_ns()) {
    const Id id = connect_deadlines_.extract(connect_deadlines_.begin()).mapped();
    if (endpoints_.contains(id) && endpoints_[id]->state == State::kConnecting &&
        std::ranges::count(backend.events, id, &Event::id) == 0) {
      backend.events.push_back({.type = Event::Type::kTimedOut, .id = id});
    }
  }
  while (!backend.events.empty()) {
    Event event = std::move(backend.events.front());
    backend.events.pop_front();
    if (event.type == Event::Type::kCompletion) {
      complete(std::move(event));
    } else if (event.type == Event::Type::kRequest) {
      request(std::move(event));
    } else {
      change(std::move(event));
    }
  }
}

std::optional<Notice> Session::take(const std::vector<Evd*>& evds, const Wanted& wanted) {
  for (Evd* const evd : evds) {
    const auto found = wanted ? std::ranges::find_if(evd->queue, wanted) : evd->queue.begin();
    if (found == evd->queue.end()) continue;
    Notice notice = std::move(*found);
    evd->queue.erase(found);
    auto* const ep = dynamic_cast<Ep*>(handles.find(notice.object));
    if (ep != nullptr && notice.event.type == Event::Type::kCompletion)
      --ep->outstanding(notice.operation);
    return notice;
  }
  return std::nullopt;
}

std::optional<Notice> Session::wait(const std::vector<Evd*>& evds, std::uint64_t deadline_ns,
                                    const Wanted& wanted) {
  bool has_news = true;
  for (bool is_first = true;; is_first = false) {
    dispatch();
    if (auto notice = has_news ? take(evds, wanted) : std::nullopt) return notice;
    if (!is_first && backend.now_ns() >= deadline_ns) return take(evds, wanted);
    backend.cluster.check_for_stop();
    const std::uint64_t due_ns =
        connect_deadlines_.empty() ? UINT64_MAX : connect_deadlines_.begin()->first;
    backend.progress(std::min(deadline_ns, due_ns));
    has_news = !backend.events.empty() || backend.now_ns() >= due_ns;
  }
}

void Session::await_connection(Ep& ep, std::uint64_t deadline_ns) {
  const auto notice = wait({ep.connect_evd}, deadline_ns, [&ep](const Notice& candidate) {
    return candidate.object == ep.id && candidate.event.type != Event::Type::kCompletion;
  });
  if (!notice)
    throw Failure(kTimeoutExpired, fmt::format("{} is still {}", ep.name, ep.state_name()));
  if (notice->event.type == Event::Type::kEstablished) return;
  throw Failure(kAbort,
                fmt::format("{} got no connection with {}: {}", ep.name, ep.peer,
                            Event::kTypeNames[static_cast<std::size_t>(notice->event.type)]));
}

}  // namespace ibscope::rdma
