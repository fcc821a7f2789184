#pragma once

#include <functional>
#include <map>
#include <optional>

#include "rdma/handles.hpp"

namespace ibscope::rdma {

inline constexpr std::uint64_t kLargestRegion = std::uint64_t{1} << 31;
inline constexpr std::size_t kUsualQueueLength = 1024;

// The objects and states of DAT, on any backend. A call that throws Failure changes nothing.
class Session {
 public:
  // Those that are null are made for the endpoint.
  struct Dispatchers {
    Evd* receive = nullptr;
    Evd* request = nullptr;
    Evd* connect = nullptr;
  };
  using Wanted = std::function<bool(const Notice&)>;

  explicit Session(Backend& stack) : backend(stack) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Without an adapter's name: the first one that is not open, or else the first.
  Ia& open(std::string adapter, const std::string& name = "");
  Pz& create_pz(Ia& ia, const std::string& name = "");
  Evd& create_evd(Ia& ia, std::size_t length = kUsualQueueLength, const std::string& name = "");
  Area& create_lmr(Pz& pz, std::uint64_t bytes, Access access = {}, const std::string& name = "");
  Area& create_rmr(Pz& pz, const std::string& name);
  // Empty memory unbinds it.
  void bind(Area& rmr, Area& lmr, Memory memory, Access access);
  Ep& create_ep(Pz& pz, Dispatchers evds, const EndpointOptions& options,
                const std::string& name = "");
  // Makes it unconnected again, with these options.
  void renew(Ep& ep, const EndpointOptions& options);
  // Port 0 is any. With an endpoint, the service point is a reserved one.
  Sp& create_sp(Ia& ia, std::uint16_t port, Evd* evd, Ep* ep, const std::string& name = "");
  // Refuses while it is needed.
  void free(Object& object);
  // Frees all that belongs to it first.
  void close(Ia& ia);

  void connect(Ep& ep, const std::string& address, std::uint16_t port,
               const std::string& private_data, std::uint64_t timeout_ns);
  void accept(Cr& cr, Ep& ep, const std::string& private_data);
  // The request arrives anew at the adapter's service point with that port.
  void hand_off(Cr& cr, std::uint16_t port);
  void disconnect(Ep& ep);
  // The work's memory is in the LMR.
  void check_post(Ep& ep, const Area& lmr, const Work& work);
  void post(Ep& ep, Area& lmr, Work work, std::int64_t cookie);
  void post_software(Evd& evd, std::int64_t cookie);

  // The oldest wanted notice of the first dispatcher that has one. Nothing at the deadline.
  std::optional<Notice> wait(const std::vector<Evd*>& evds, std::uint64_t deadline_ns,
                             const Wanted& wanted = {});
  // Waits for the outcome of connect() or accept(), and throws unless it is a connection.
  void await_connection(Ep& ep, std::uint64_t deadline_ns);
  std::uint64_t deadline(std::uint64_t timeout_ns) { return backend.now_ns() + timeout_ns; }

  Backend& backend;
  Handles handles;

 private:
  struct Posted {
    Ep* ep;
    Area* lmr;
    Work work;
    std::int64_t cookie;
    std::uint64_t time_ns;
  };

  Evd& given_or_made(Evd* given, Ia& ia, Evd*& made);
  void listen_anywhere(Ia& ia, Sp& sp) const;
  void drop_endpoint(Ep& ep);
  void discard(Object& object);
  void discard_all(std::vector<Object*> objects);

  void dispatch();
  void complete(Event event);
  void request(Event event);
  void change(Event event);
  void tell(Evd& evd, const Object& about, Notice notice);
  std::optional<Notice> take(const std::vector<Evd*>& evds, const Wanted& wanted);

  std::map<Id, Ep*> endpoints_;
  std::map<Id, Sp*> listeners_;
  std::map<Id, Posted> posted_;
  std::multimap<std::uint64_t, Id> connect_deadlines_;
};

}  // namespace ibscope::rdma
