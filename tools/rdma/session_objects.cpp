// The making and freeing of objects.

#include <fmt/format.h>

#include <algorithm>

#include "ibscope/text.hpp"
#include "rdma/session.hpp"

namespace ibscope::rdma {
namespace {

void check_same_adapter(const Object* object, const Ia& ia) {
  if (object == nullptr || object->ia == &ia) return;
  throw Failure(kInvalidHandle, fmt::format("{} belongs to {}, not to {}", object->name,
                                            object->ia->name, ia.name));
}

void check_access(Access access) {
  if (access.remote_write && !access.local_write)
    throw Failure(kInvalidParameter, "remote_write needs local_write");
}

}  // namespace

Session::~Session() {
  dispatch();
  discard_all(handles.all());
}

Ia& Session::open(std::string adapter, const std::string& name) {
  handles.check_name(name);
  const auto names = backend.adapter_names();
  if (names.empty()) throw Failure(kProviderNotFound, "there is no adapter");
  if (adapter.empty()) {
    const auto unused = std::ranges::find_if(names, [this](const std::string& candidate) {
      return handles.latest(Sort::kIa, [&](Object& ia) {
        return static_cast<Ia&>(ia).adapter_name == candidate;
      }) == nullptr;
    });
    adapter = unused == names.end() ? names.front() : *unused;
  } else if (std::ranges::find(names, adapter) == names.end()) {
    throw Failure(kProviderNotFound, fmt::format("{} is not one of the adapters {}",
                                                 in_quotes(adapter), fmt::join(names, ", ")));
  }
  auto ia = std::make_unique<Ia>();
  ia->adapter = backend.open(adapter);
  ia->adapter_name = adapter;
  Ia* const itself = ia.get();
  return handles.add(std::move(ia), Sort::kIa, name, itself, {});
}

Pz& Session::create_pz(Ia& ia, const std::string& name) {
  handles.check_name(name);
  auto pz = std::make_unique<Pz>();
  pz->zone = ia.adapter->create_zone();
  return handles.add(std::move(pz), Sort::kPz, name, &ia, {&ia});
}

Evd& Session::create_evd(Ia& ia, std::size_t length, const std::string& name) {
  handles.check_name(name);
  auto evd = std::make_unique<Evd>();
  evd->length = length;
  return handles.add(std::move(evd), Sort::kEvd, name, &ia, {&ia});
}

Area& Session::create_lmr(Pz& pz, std::uint64_t bytes, Access access, const std::string& name) {
  handles.check_name(name);
  check_access(access);
  auto lmr = std::make_unique<Area>();
  lmr->mapping = Mapping(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
  if (!lmr->mapping) fail_with_errno("mmap");
  lmr->pz = &pz;
  lmr->memory = lmr->mapping.bytes();
  lmr->access = access;
  lmr->region = pz.zone->register_memory(lmr->memory, access);
  return handles.add(std::move(lmr), Sort::kLmr, name, pz.ia, {&pz});
}

Area& Session::create_rmr(Pz& pz, const std::string& name) {
  handles.check_name(name);
  auto rmr = std::make_unique<Area>();
  rmr->pz = &pz;
  return handles.add(std::move(rmr), Sort::kRmr, name, pz.ia, {&pz});
}

void Session::bind(Area& rmr, Area& lmr, Memory memory, Access access) {
  if (lmr.pz != rmr.pz) {
    throw Failure(kProtectionViolation,
                  fmt::format("{} and {} are in different zones", rmr.name, lmr.name));
  }
  access.local_write = lmr.access.local_write;
  if (access.remote_write && !access.local_write)
    throw Failure(kPrivilegesViolation, fmt::format("{} may not be written", lmr.name));
  rmr.region = memory.empty() ? nullptr : rmr.pz->zone->register_memory(memory, access);
  rmr.memory = memory;
  rmr.access = access;
  handles.set_needs(rmr, {rmr.pz, memory.empty() ? static_cast<Object*>(rmr.pz) : &lmr});
}

Evd& Session::given_or_made(Evd* given, Ia& ia, Evd*& made) {
  if (given == nullptr && made == nullptr) made = &create_evd(ia);
  return given != nullptr ? *given : *made;
}

Ep& Session::create_ep(Pz& pz, Dispatchers evds, const EndpointOptions& options,
                       const std::string& name) {
  handles.check_name(name);
  for (const Evd* evd : {evds.receive, evds.request, evds.connect}) check_same_adapter(evd, *pz.ia);
  auto made = std::make_unique<Ep>();
  Ep& ep = *made;
  ep.pz = &pz;
  ep.options = options;
  ep.endpoint_id = handles.new_id();
  ep.endpoint = pz.zone->create_endpoint(ep.endpoint_id, options);
  Evd* own = nullptr;
  ep.receive_evd = &given_or_made(evds.receive, *pz.ia, own);
  ep.request_evd = &given_or_made(evds.request, *pz.ia, own);
  ep.connect_evd = &given_or_made(evds.connect, *pz.ia, own);
  if (own != nullptr) ep.companions.push_back(own->id);
  endpoints_[ep.endpoint_id] = &ep;
  return handles.add(std::move(made), Sort::kEp, name, pz.ia,
                     {&pz, ep.receive_evd, ep.request_evd, ep.connect_evd});
}

void Session::renew(Ep& ep, const EndpointOptions& options) {
  if (ep.state != Ep::State::kUnconnected && ep.state != Ep::State::kDisconnected)
    throw Failure(kInvalidState, fmt::format("{} is {}", ep.name, ep.state_name()));
  if (ep.requests + ep.receives != 0) {
    throw Failure(kInvalidState, fmt::format("{} has {} completions that were not taken", ep.name,
                                             ep.requests + ep.receives));
  }
  const Id id = handles.new_id();
  auto endpoint = ep.pz->zone->create_endpoint(id, options);
  drop_endpoint(ep);
  ep.endpoint = std::move(endpoint);
  ep.endpoint_id = id;
  ep.options = options;
  ep.state = Ep::State::kUnconnected;
  endpoints_[id] = &ep;
}

void Session::listen_anywhere(Ia& ia, Sp& sp) const {
  constexpr std::size_t kFirstPort = 20000;
  constexpr std::size_t kPorts = UINT16_MAX + 1 - kFirstPort;
  for (std::size_t tried = 0; !sp.listener; ++tried) {
    // The first ones are likely to be this session's own.
    sp.port = static_cast<std::uint16_t>(kFirstPort + (listeners_.size() + tried) % kPorts);
    try {
      sp.listener = ia.adapter->listen(sp.listener_id, sp.port);
    } catch (const Failure& failure) {
      if (failure.status != kQualifierInUse || tried == kPorts) throw;
    }
  }
}

Sp& Session::create_sp(Ia& ia, std::uint16_t port, Evd* evd, Ep* ep, const std::string& name) {
  handles.check_name(name);
  check_same_adapter(evd, ia);
  if (ep != nullptr && (ep->state != Ep::State::kUnconnected || ep->options.datagram))
    throw Failure(kInvalidState, fmt::format("{} cannot take a connection", ep->name));
  auto sp = std::make_unique<Sp>();
  sp->listener_id = handles.new_id();
  sp->port = port;
  if (port == 0) {
    listen_anywhere(ia, *sp);
  } else {
    sp->listener = ia.adapter->listen(sp->listener_id, port);
  }
  Evd* own = nullptr;
  sp->evd = &given_or_made(evd, ia, own);
  if (own != nullptr) sp->companions.push_back(own->id);
  sp->ep = ep;
  listeners_[sp->listener_id] = sp.get();
  std::vector<Object*> needs{sp->evd};
  if (ep != nullptr) {
    needs.push_back(ep);
    ep->state = Ep::State::kReserved;
  }
  return handles.add(std::move(sp), ep != nullptr ? Sort::kRsp : Sort::kPsp, name, &ia, needs);
}

void Session::drop_endpoint(Ep& ep) {
  endpoints_.erase(ep.endpoint_id);
  ep.endpoint.reset();
  for (const Id id : ep.posted) --posted_.extract(id).mapped().lmr->users;
  ep.posted.clear();
}

void Session::discard(Object& object) {
  if (auto* const ep = dynamic_cast<Ep*>(&object)) drop_endpoint(*ep);
  if (auto* const cr = dynamic_cast<Cr*>(&object); cr != nullptr && cr->request)
    cr->request->reject();
  if (auto* const sp = dynamic_cast<Sp*>(&object)) {
    listeners_.erase(sp->listener_id);
    if (sp->ep != nullptr && sp->ep->state == Ep::State::kReserved)
      sp->ep->state = Ep::State::kUnconnected;
  }
  handles.remove(object);
}

void Session::discard_all(std::vector<Object*> objects) {
  std::ranges::stable_sort(objects, std::greater(), &Object::sort);
  for (Object* const object : objects) discard(*object);
}

void Session::free(Object& object) {
  dispatch();
  if (object.users != 0) {
    const auto all = handles.all();
    const auto user = std::ranges::find_if(
        all, [&](const Object* other) { return std::ranges::count(other->needs, &object) != 0; });
    throw Failure(kInvalidState, fmt::format("{} is in use by {}", object.name,
                                             user == all.end() ? "posted work" : (*user)->name));
  }
  const std::vector<Id> companions = object.companions;
  discard(object);
  for (const Id id : companions) {
    if (Object* const other = handles.find(id); other != nullptr && other->users == 0)
      discard(*other);
  }
}

void Session::close(Ia& ia) {
  dispatch();
  auto objects = handles.all();
  std::erase_if(objects, [&ia](const Object* object) { return object->ia != &ia; });
  discard_all(std::move(objects));
}

}  // namespace ibscope::rdma
