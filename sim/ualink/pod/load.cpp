#include "ualink/pod/load.hpp"

#include <fmt/core.h>

#include "ibscope/error.hpp"

namespace ibscope::sim::pod {
namespace {

using Operation = Load::Operation;

constexpr std::uint64_t kRegionBytes = std::uint64_t{kMostPorts} * kLargestTransfer;

void fill_pattern(std::span<std::uint8_t> bytes, std::uint64_t seed) {
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    store_little(&bytes[at], static_cast<std::uint32_t>(seed >> 32));
  }
}

bool has_pattern(Bytes bytes, std::size_t size, std::uint64_t seed) {
  std::array<std::uint8_t, kLargestTransfer> wanted{};
  fill_pattern(std::span(wanted).first(size), seed);
  return std::ranges::equal(bytes, std::span(wanted).first(size));
}

// Each operation has a region of every memory, with a block for each switch. In that for writes
// each source has blocks of its own. Completions keep this alive if the run gives up.
class LoadRun : public std::enable_shared_from_this<LoadRun> {
 public:
  LoadRun(Pod& pod, const Load& load)
      : pod_(pod),
        load_(load),
        accelerators_(pod.parameters().accelerators),
        switches_(pod.parameters().switches),
        salt_(pod.time()),
        posted_(accelerators_),
        last_writes_(std::size_t{accelerators_} * pod.parameters().ports()),
        sums_(pod.parameters().ports()) {}

  LoadResult run() {
    std::vector<std::uint32_t> sources;
    for (std::uint32_t src = 0; src < accelerators_; ++src) {
      if (!is_source(src)) continue;
      if (pod_.free_tags(src) < load_.depth)
        throw InputError(
            fmt::format("accelerator {} has only {} free tags", src, pod_.free_tags(src)));
      sources.push_back(src);
    }
    prepare_memory();
    const Picoseconds start = pod_.time();
    const std::uint64_t all = sources.size() * load_.count;
    for (const std::uint32_t src : sources) {
      for (std::uint32_t i = 0; i < load_.depth; ++i) post_next(src);
    }
    try {
      pod_.run_until([&] { return result_.answered() == all; }, load_.patience);
    } catch (...) {
      is_over_ = true;
      throw;
    }
    is_over_ = true;
    result_.time = pod_.time() - start;
    result_.missing = all - result_.answered();
    if (result_.missing == 0) check_memory();
    return result_;
  }

 private:
  [[nodiscard]] bool is_source(std::uint32_t src) const {
    using enum Load::Pattern;
    if (load_.pattern == kOneToOne) return src == load_.src;
    if (load_.pattern == kIncast) return src != load_.dst;
    return load_.pattern == kAllToAll || (src ^ 1) < accelerators_;
  }

  [[nodiscard]] std::uint32_t destination(std::uint32_t src, std::uint64_t turn) const {
    if (load_.pattern == Load::Pattern::kPairs) return src ^ 1;
    if (load_.pattern != Load::Pattern::kAllToAll) return load_.dst;
    return static_cast<std::uint32_t>((src + 1 + turn % (accelerators_ - 1)) % accelerators_);
  }

  // A region starts on switch 0, so that the block's number tells its switch.
  [[nodiscard]] std::uint64_t address(Operation operation, std::uint64_t block) const {
    const std::uint64_t stride = std::uint64_t{switches_} * kLargestTransfer;
    return static_cast<unsigned>(operation) * (kRegionBytes / stride * stride) +
           block * kLargestTransfer;
  }

  std::span<std::uint8_t> block_of(std::size_t accelerator, Operation operation,
                                   std::size_t block) {
    return pod_.accelerator(static_cast<std::uint32_t>(accelerator)).at(address(operation, block));
  }

  void prepare_memory() {
    for (std::size_t port = 0; port < sums_.size(); ++port) {
      fill_pattern(block_of(port / switches_, Operation::kRead, port % switches_), salt_ + port);
      store_little<std::uint64_t>(
          block_of(port / switches_, Operation::kAtomic, port % switches_).data(), 0);
    }
  }

  void post_next(std::uint32_t src) {
    if (is_over_ || posted_[src] == load_.count) return;
    const std::uint64_t serial = posted_[src]++;
    const auto on = static_cast<std::uint32_t>(serial % switches_);
    const std::uint32_t dst = destination(src, serial / switches_);
    const Operation operation = load_.operation != Operation::kMixed
                                    ? load_.operation
                                    : static_cast<Operation>(random_.below(3));
    Message request{.command = upli::kRead,
                    .vc = load_.vc,
                    .src = static_cast<std::uint16_t>(src),
                    .dst = static_cast<std::uint16_t>(dst),
                    .bytes = load_.bytes,
                    .address = address(operation, on)};
    const std::uint64_t seed = ++serials_;
    if (operation == Operation::kWrite) {
      request.command = upli::kWrite;
      request.address = address(operation, src * switches_ + on);
      request.data.resize(load_.bytes);
      fill_pattern(request.data, salt_ + seed);
    } else if (operation == Operation::kAtomic) {
      request.command = upli::kAtomic;
      request.bytes = sizeof seed;
      request.data.resize(sizeof seed);
      store_little(request.data.data(), seed);
    }
    pod_.post(std::move(request),
              [self = shared_from_this(), seed](const auto& transaction, const auto& response) {
                self->complete(transaction, response, seed);
              });
  }

  void complete(const Transaction& transaction, const Message& response, std::uint64_t seed) {
    post_next(response.dst);
    if (response.status != kSuccess) {
      ++result_.failed;
      return;
    }
    ++result_.completed;
    result_.shortest = std::min(result_.shortest, transaction.latency());
    result_.longest = std::max(result_.longest, transaction.latency());
    result_.total_latency += static_cast<double>(transaction.latency());
    result_.bytes += response.bytes;
    const std::uint32_t port = response.src * switches_ + transaction.on_switch;
    if (transaction.command == upli::kAtomic) sums_[port] += seed;
    if (transaction.command == upli::kRead)
      result_.wrong += !has_pattern(response.data, load_.bytes, salt_ + port);
    if (transaction.command == upli::kWrite) {
      std::uint64_t& last = last_writes_[std::size_t{port} * accelerators_ + response.dst];
      last = std::max(last, seed);
    }
  }

  void check_memory() {
    for (std::size_t port = 0; port < sums_.size(); ++port) {
      const std::size_t dst = port / switches_;
      const std::size_t on = port % switches_;
      result_.wrong +=
          load_little<std::uint64_t>(block_of(dst, Operation::kAtomic, on).data()) != sums_[port];
      for (std::size_t src = 0; src < accelerators_; ++src) {
        const std::uint64_t last = last_writes_[port * accelerators_ + src];
        result_.wrong +=
            last != 0 &&
            !has_pattern(block_of(dst, Operation::kWrite, src * switches_ + on).first(load_.bytes),
                         load_.bytes, salt_ + last);
      }
    }
  }

  Pod& pod_;
  Load load_;
  std::uint32_t accelerators_;
  std::uint32_t switches_;
  std::uint64_t salt_;  // So that what an earlier run left does not pass
  Random random_{pod_.parameters().seed};
  std::vector<std::uint64_t> posted_;
  std::uint64_t serials_ = 0;
  std::vector<std::uint64_t> last_writes_;
  std::vector<std::uint64_t> sums_;
  LoadResult result_;
  bool is_over_ = false;
};

}  // namespace

LoadResult run_load(Pod& pod, const Load& load) {
  return std::make_shared<LoadRun>(pod, load)->run();
}

}  // namespace ibscope::sim::pod
