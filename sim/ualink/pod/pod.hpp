#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "ualink/cycle.hpp"
#include "ualink/pod/accelerator.hpp"
#include "ualink/pod/faults.hpp"
#include "ualink/pod/transaction.hpp"

namespace ibscope::sim::pod {

struct TapPlace {
  std::uint32_t port = 0;
  Side side = Side::kOriginator;
};

// Accelerators and switches in SystemC. Time passes only inside the calls that run it.
class Pod {
 public:
  // Throws InputError for parameters that do not go together.
  explicit Pod(const Parameters& parameters);
  ~Pod();

  [[nodiscard]] const Parameters& parameters() const;
  [[nodiscard]] Picoseconds time() const;
  [[nodiscard]] std::uint64_t open() const;
  // Of the port that has the fewest.
  [[nodiscard]] std::uint32_t free_tags(std::uint32_t accelerator) const;
  Accelerator& accelerator(std::uint32_t number);

  // The address chooses the switch, so requests for one address and VC stay in order. Its source
  // must have a free tag.
  void post(Message request, Completion done = {});
  // `is_done` is asked after each completion. False if none has come for `patience`.
  bool run_until(const std::function<bool()>& is_done, Picoseconds patience);
  void run_for(Picoseconds time);
  // Until nothing moves any more, or nothing has completed for `patience`.
  void settle(Picoseconds patience);

  [[nodiscard]] const std::vector<Fault>& faults() const;
  void add_fault(const Fault& fault);
  void clear_faults();

  void move_tap(const TapPlace& place);
  // An empty function takes the tap off.
  void set_tap(std::function<void(const Cycle&)> tap);
  // A cycle with nothing valid, which tells the time.
  [[nodiscard]] Cycle idle_cycle() const;

  // As docs/guide/ualink.md describes it.
  [[nodiscard]] nlohmann::ordered_json report() const;

  // Called now and then while it runs. It may throw.
  std::function<void()> check_for_stop;

 private:
  struct Parts;

  bool run(const std::function<bool()>& is_done, Picoseconds patience);

  std::unique_ptr<Parts> parts_;
};

}  // namespace ibscope::sim::pod
