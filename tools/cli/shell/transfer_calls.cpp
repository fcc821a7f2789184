// Posting work, and waiting for it.

#include <charconv>

#include "ibscope/units.hpp"
#include "shell/object_calls.hpp"

namespace ibscope::cli::shell {
namespace {

using rdma::Operation;
using enum rdma::Sort;

Json queried(const Arguments& given, std::string_view name,
             std::initializer_list<rdma::Sort> sorts) {
  const Json value = given.value(name);
  return value.is_object() ? value : attributes_of(given.handle<rdma::Object>(name, sorts));
}

rdma::DatagramAddress destination(const Arguments& given) {
  constexpr std::uint64_t kLastQp = (1U << protocol::kBthDestqp.bits) - 1;
  const Json to = queried(given, "to", {kEp});
  rdma::DatagramAddress address{
      .lid = static_cast<std::uint16_t>(Arguments::member(to, "to", "lid", UINT16_MAX)),
      .qp = static_cast<std::uint32_t>(Arguments::member(to, "to", "qp", kLastQp)),
      .key = static_cast<std::uint32_t>(Arguments::member(to, "to", "key", UINT32_MAX))};
  const std::string gid = analysis::text_in(to, "gid");
  for (std::size_t i = 0; i < address.gid.size() && 2 * i + 2 <= gid.size(); ++i)
    std::from_chars(&gid[2 * i], &gid[2 * i + 2], address.gid[i], 16);
  return address;
}

rdma::Area& buffer_for(const Arguments& given, rdma::Ep& ep, std::size_t data_bytes) {
  constexpr std::uint64_t kUsualBytes = 4096;
  if (given.has("lmr")) return given.handle<rdma::Area>("lmr", {kLmr});
  rdma::Object* const latest = given.session.handles.latest(
      kLmr, [&ep](rdma::Object& lmr) { return static_cast<rdma::Area&>(lmr).pz == ep.pz; });
  if (latest != nullptr) return static_cast<rdma::Area&>(*latest);
  const std::uint64_t size =
      given.has("size") ? given.number("size", 0, rdma::kLargestRegion) : data_bytes;
  const std::uint64_t offset = given.number("offset", 0, rdma::kLargestRegion);
  return given.session.create_lmr(*ep.pz,
                                  std::clamp(offset + size, kUsualBytes, rdma::kLargestRegion));
}

Json post(Arguments& given, Operation operation) {
  rdma::Ep& ep = given.ep();
  rdma::Work work{.operation = operation};
  if (operation >= Operation::kWrite) {
    const Json remote = queried(given, "remote", {kLmr, kRmr});
    work.remote_address =
        Arguments::member(remote, "remote", "address") + given.number("remote_offset");
    work.remote_key =
        static_cast<std::uint32_t>(Arguments::member(remote, "remote", "key", UINT32_MAX));
  }
  if (given.has("immediate")) work.immediate = given.small<std::uint32_t>("immediate");
  if (given.has("to")) work.to = destination(given);
  if (operation == Operation::kFetchAdd) work.operand = given.number("add");
  if (operation == Operation::kCompareSwap) {
    work.compare = given.number("compare");
    work.operand = given.number("swap");
  }
  if (given.has("data") && given.has("size")) Arguments::refuse("data", "it has a size of its own");
  const std::string data = given.text_or_empty("data");
  const auto cookie = static_cast<std::int64_t>(given.number("cookie"));
  rdma::Area& lmr = buffer_for(given, ep, work.is_atomic() ? rdma::kAtomicBytes : data.size());
  work.memory = work.is_atomic()    ? given.part_of(lmr, rdma::kAtomicBytes)
                : given.has("data") ? given.part_of(lmr, data.size())
                                    : given.part_of(lmr);
  given.session.check_post(ep, lmr, work);
  std::ranges::copy(data, work.memory.begin());
  given.session.post(ep, lmr, work, cookie);
  return lmr.name;
}

Json await_completions(Arguments& given) {
  rdma::Ep& ep = given.ep();
  const std::uint64_t timeout_ns = given.time_ns("timeout");
  const std::uint64_t count = given.number("count", 1, UINT32_MAX);
  if (count > ep.requests + ep.receives) {
    throw rdma::Failure(
        rdma::kInvalidState,
        fmt::format("{} has {} pieces of work, not {}", ep.name, ep.requests + ep.receives, count));
  }
  const auto is_wanted = [&ep](const rdma::Notice& notice) {
    return notice.object == ep.id && notice.event.type == rdma::Event::Type::kCompletion;
  };
  std::optional<rdma::Notice> notice;
  for (std::uint64_t done = 0; done < count; ++done) {
    notice = given.session.wait({ep.request_evd, ep.receive_evd},
                                given.session.deadline(timeout_ns), is_wanted);
    if (!notice) {
      throw rdma::Failure(rdma::kTimeoutExpired, fmt::format("no work of {} completed in {}",
                                                             ep.name, format_time(timeout_ns)));
    }
    if (const rdma::Outcome outcome = notice->event.outcome; outcome != rdma::Outcome::kSuccess) {
      throw rdma::Failure(status_of(outcome),
                          fmt::format("the {} of {} failed: {}",
                                      analysis::name_in(rdma::kOperationNames, notice->operation),
                                      ep.name, cause_of(outcome)));
    }
  }
  return notice ? json_of(*notice) : Json();
}

}  // namespace

std::vector<Topic> transfer_topics() {
  const Parameter ep = handle_parameter(kEp);
  const Parameter lmr{
      "lmr", "",
      "The local region, which the call also returns. Default: the zone's latest, or a new one"};
  const Parameter remote{"remote", "", "A region, a window, or a table with address and key"};
  const Parameter remote_offset{"remote_offset", "0",
                                "Bytes from the start of the remote region. It is not checked "
                                "locally, so you can provoke a remote access error"};
  const Parameter data{"data", "", "A string to put into the region and to send"};
  const Parameter immediate{
      "immediate", "", "32 bits of immediate data, which the peer gets in a receive completion"};
  const Parameter cookie{"cookie", "0", "Comes back in the completion"};
  const auto posting = [](Operation operation) {
    return [operation](Arguments& given) { return post(given, operation); };
  };
  return {{"Transfers",
           {
               {"ep_post_recv",
                "Posts a receive",
                {ep, lmr, kSize, kOffset, cookie},
                posting(Operation::kReceive)},
               {"ep_post_send",
                "Posts a send",
                {ep,
                 lmr,
                 kSize,
                 kOffset,
                 data,
                 immediate,
                 {"to", "", "For a datagram: an endpoint or its query"},
                 cookie},
                posting(Operation::kSend)},
               {"ep_post_rdma_write",
                "Posts a write",
                {ep, lmr, remote, kSize, kOffset, remote_offset, data, immediate, cookie},
                posting(Operation::kWrite)},
               {"ep_post_rdma_read",
                "Posts a read",
                {ep, lmr, remote, kSize, kOffset, remote_offset, cookie},
                posting(Operation::kRead)},
               {"ep_post_fetch_add",
                "Posts an atomic add on 8 remote bytes. The completion has their old value as "
                "`original`",
                {ep, lmr, remote, {"add", "1", ""}, kOffset, remote_offset, cookie},
                posting(Operation::kFetchAdd)},
               {"ep_post_cmp_swap",
                "Posts an atomic that replaces 8 remote bytes by `swap` if they equal `compare`",
                {ep,
                 lmr,
                 remote,
                 {"compare", "0", ""},
                 {"swap", "1", ""},
                 kOffset,
                 remote_offset,
                 cookie},
                posting(Operation::kCompareSwap)},
               {"complete",
                "Waits for an endpoint's completions, fails unless they are successes, and returns "
                "the last",
                {ep,
                 {"count", "1", ""},
                 {"timeout", kTimeout.usual, "How long to wait for each completion"}},
                await_completions},
           }}};
}

}  // namespace ibscope::cli::shell
