// Adapters, zones, dispatchers and memory.

#include "shell/object_calls.hpp"

#include "ibscope/units.hpp"
#include "rdma/pattern.hpp"

namespace ibscope::cli::shell {
namespace {

using rdma::Area;
using rdma::Evd;
using enum rdma::Sort;

constexpr std::uint64_t kLongestQueue = 1'000'000;
constexpr Parameter kDispatcher{
    "evd", "",
    "A dispatcher, or an endpoint or service point for its dispatchers. Default: the latest"};
constexpr Parameter kSeed{"seed", "1", "Chooses the pattern"};
constexpr Parameter kRemoteRead{"remote_read", "true",
                                "Allows remote reads. Atomics need both this and remote_write"};
constexpr Parameter kRemoteWrite{"remote_write", "true", ""};

Json close_adapter(Arguments& given) {
  auto& ia = given.handle<rdma::Ia>("ia", {kIa});
  given.flag("graceful") ? given.session.free(ia) : given.session.close(ia);
  return {};
}

std::vector<Evd*> dispatchers(const Arguments& given) {
  auto& object = given.handle<rdma::Object>("evd", {kEvd, kEp, kPsp, kRsp});
  if (const auto* const ep = dynamic_cast<rdma::Ep*>(&object))
    return {ep->connect_evd, ep->request_evd, ep->receive_evd};
  return {object.sort == kEvd ? static_cast<Evd*>(&object) : static_cast<rdma::Sp&>(object).evd};
}

Json wait_for_event(Arguments& given) {
  const auto evds = dispatchers(given);
  const std::uint64_t timeout_ns = given.time_ns("timeout");
  std::optional<rdma::Event::Type> expected;
  if (given.has("event"))
    expected = given.choice<rdma::Event::Type>("event", rdma::Event::kTypeNames);
  const auto notice = given.session.wait(evds, given.session.deadline(timeout_ns));
  if (!notice) {
    throw rdma::Failure(rdma::kTimeoutExpired, fmt::format("no event came to {} in {}",
                                                           evds[0]->name, format_time(timeout_ns)));
  }
  Json event = json_of(*notice);
  if (expected && notice->event.type != *expected) {
    throw rdma::Failure(rdma::kAbort,
                        fmt::format("the event of {} is {}, not {}", notice->object_name,
                                    event["event"].get<std::string>(), given.text("event")));
  }
  return event;
}

Json dequeue_event(Arguments& given) {
  // A loop that polls must let the model's time pass.
  constexpr std::uint64_t kPollNs = 1000;
  const auto notice = given.session.wait(dispatchers(given), given.session.deadline(kPollNs));
  return notice ? json_of(*notice) : Json();
}

Json resize_dispatcher(Arguments& given) {
  Evd& evd = given.handle<Evd>("evd", {kEvd});
  const std::uint64_t length = given.number("length", 1, kLongestQueue);
  if (length < evd.queue.size())
    throw rdma::Failure(rdma::kInvalidState,
                        fmt::format("{} holds {} events", evd.name, evd.queue.size()));
  evd.length = length;
  return {};
}

Area& local_region(const Arguments& given) { return given.handle<Area>("lmr", {kLmr}); }

Json create_region(Arguments& given) {
  const std::uint64_t size = given.number("size", 1, rdma::kLargestRegion);
  const rdma::Access access{given.flag("local_write"), given.flag("remote_read"),
                            given.flag("remote_write")};
  return given.session.create_lmr(given.pz(), size, access, given.text_or_empty("name")).name;
}

Json check_region(Arguments& given) {
  const Area& lmr = local_region(given);
  const rdma::Memory memory = given.part_of(lmr);
  const auto at = rdma::find_difference(memory, given.number("seed"));
  if (!at) return true;
  throw rdma::Failure(rdma::kAbort,
                      fmt::format("{} differs from pattern {} at offset {}", lmr.name,
                                  given.number("seed"), given.number("offset") + *at));
}

Json bind_window(Arguments& given) {
  Area& rmr = given.handle<Area>("rmr", {kRmr});
  Area& lmr = local_region(given);
  given.session.bind(
      rmr, lmr, given.part_of(lmr),
      {.remote_read = given.flag("remote_read"), .remote_write = given.flag("remote_write")});
  return attributes_of(rmr);
}

std::vector<Call> adapter_calls() {
  return {
      {"ia_list",
       "Returns the names of the adapters",
       {},
       [](Arguments& given) { return Json(given.session.backend.adapter_names()); }},
      {"ia_open",
       "Opens an adapter",
       {{"adapter", "", "Default: the first that is not open"}, kName},
       [](Arguments& given) {
         return Json(
             given.session.open(given.text_or_empty("adapter"), given.text_or_empty("name")).name);
       }},
      query_call("ia_query", kIa, "Returns an adapter's name and address"),
      {"ia_close",
       "Closes an adapter, and frees all its objects",
       {handle_parameter(kIa),
        {"graceful", "false", "If true, fails while the adapter still has objects"}},
       close_adapter},
      {"pz_create",
       "Makes a protection zone",
       {kAdapter, kName},
       [](Arguments& given) {
         return Json(given.session.create_pz(given.ia(), given.text_or_empty("name")).name);
       }},
      query_call("pz_query", kPz, "Returns a zone's adapter"),
      free_call("pz_free", kPz),
  };
}

std::vector<Call> dispatcher_calls() {
  const Parameter length{"length", "1024",
                         "The most connection requests and software events that it queues. "
                         "Completions are limited by the endpoint's depth instead"};
  return {
      {"evd_create",
       "Makes an event dispatcher",
       {kAdapter, length, kName},
       [](Arguments& given) {
         const std::uint64_t events = given.number("length", 1, kLongestQueue);
         return Json(
             given.session.create_evd(given.ia(), events, given.text_or_empty("name")).name);
       }},
      {"evd_wait",
       "Returns the next event",
       {kDispatcher, {"event", "", "The expected kind of event. Any other is an error"}, kTimeout},
       wait_for_event},
      {"evd_dequeue", "Returns the next event, or nil", {kDispatcher}, dequeue_event},
      {"evd_post_se",
       "Adds a software event",
       {handle_parameter(kEvd), {"cookie", "0", ""}},
       [](Arguments& given) {
         given.session.post_software(given.handle<Evd>("evd", {kEvd}),
                                     static_cast<std::int64_t>(given.number("cookie")));
         return Json();
       }},
      {"evd_resize",
       "Changes a dispatcher's queue length",
       {handle_parameter(kEvd), length},
       resize_dispatcher},
      query_call("evd_query", kEvd,
                 "Returns a dispatcher's queue length, and how many events it holds"),
      free_call("evd_free", kEvd),
  };
}

std::vector<Call> memory_calls() {
  const Parameter lmr = handle_parameter(kLmr);
  return {
      {"lmr_create",
       "Allocates and registers a region of zeros",
       {kZone,
        {"size", "4KiB", "Up to 2GiB"},
        {"local_write", "true", ""},
        kRemoteRead,
        kRemoteWrite,
        kName},
       create_region},
      {"lmr_write",
       "Copies a string into a region",
       {lmr, {"data", "", "Any bytes"}, kOffset},
       [](Arguments& given) {
         const std::string data = given.text("data");
         std::ranges::copy(data, given.part_of(local_region(given), data.size()).begin());
         return Json();
       }},
      {"lmr_read",
       "Returns a region's bytes as a string",
       {lmr, kSize, kOffset},
       [](Arguments& given) {
         const rdma::Memory memory = given.part_of(local_region(given));
         return Json(std::string(memory.begin(), memory.end()));
       }},
      {"lmr_fill",
       "Fills a region with a pattern",
       {lmr, kSeed, kSize, kOffset},
       [](Arguments& given) {
         rdma::fill_pattern(given.part_of(local_region(given)), given.number("seed"));
         return Json();
       }},
      {"lmr_check",
       "Fails unless a region holds the pattern of lmr_fill",
       {lmr, kSeed, kSize, kOffset},
       check_region},
      query_call("lmr_query", kLmr,
                 "Returns a region's size, address and key. The result can be passed as `remote`"),
      free_call("lmr_free", kLmr),
      {"rmr_create",
       "Makes a window, which gives out part of a region under a key of its own",
       {kZone, kName},
       [](Arguments& given) {
         return Json(given.session.create_rmr(given.pz(), given.text_or_empty("name")).name);
       }},
      {"rmr_bind",
       "Binds a window to part of a region at once, with a new key. Size 0 unbinds it",
       {handle_parameter(kRmr), lmr, kSize, kOffset, kRemoteRead, kRemoteWrite},
       bind_window},
      query_call("rmr_query", kRmr, "Returns a window's size, address and key"),
      free_call("rmr_free", kRmr),
  };
}

}  // namespace

std::vector<Topic> object_topics() {
  return {{"Adapters and zones", adapter_calls()},
          {"Events", dispatcher_calls()},
          {"Memory", memory_calls()}};
}

}  // namespace ibscope::cli::shell
