#pragma once

#include <memory>

#include "capture/option.hpp"
#include "json.hpp"
#include "traffic/generator.hpp"

namespace ibscope::cli {

// What `generate` needs to write the traffic of one front end.
class TrafficMaker {
 public:
  virtual ~TrafficMaker() = default;

  [[nodiscard]] virtual hw::Protocol protocol() const = 0;
  // The flags that only this front end has. They point into the maker.
  [[nodiscard]] virtual capture::Options options() { return {}; }
  // Whether the link has such an activity.
  [[nodiscard]] virtual bool has(sim::Activity /*activity*/) const { return true; }
  // Adds to `settings` what the trace should say of its link. Throws InputError.
  [[nodiscard]] virtual std::unique_ptr<sim::PacketSource> start(const sim::TrafficOptions& traffic,
                                                                 Json& settings) const = 0;
  [[nodiscard]] virtual Record to_record(const sim::Packet& packet) const = 0;
};

}  // namespace ibscope::cli
