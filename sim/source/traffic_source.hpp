#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bench/front_end_rtl.hpp"
#include "bench/setup.hpp"
#include "ibscope/device/device.hpp"
#include "model/event_source.hpp"
#include "source/file_replay.hpp"
#include "traffic/channel.hpp"

namespace ibscope::sim {

struct FrontEnd;

// What a link carries: a file, or what another process sends, or neither.
struct Traffic {
  [[nodiscard]] bool replays(FileReplay::Format format) const {
    return replay && replay->format() == format;
  }

  const FrontEnd& front_end;
  Setup setup;
  std::unique_ptr<FileReplay> replay;
  Channel* feed = nullptr;  // To the process that runs a script
  bool is_dark =
      false;  // With neither: the lanes have no signal, where they would carry generated traffic
};

// Gives one analyzer its traffic, in the form that its front end takes. It must outlive the device.
// A real analyzer has a source without traffic, which only helps to describe its runs.
//
// Each front end derives one. The defaults suit a front end that takes whole packets, each at its
// own time.
class TrafficSource {
 public:
  explicit TrafficSource(Traffic given) : traffic(std::move(given)) {}
  virtual ~TrafficSource() = default;

  // Of the fields that the user has named, if there are any.
  [[nodiscard]] virtual const protocol::Description* description() const;

  // The Verilated front end with this traffic, for one Bench.
  virtual FrontEndRtl rtl() = 0;
  // What that one takes of a link with lanes.
  [[nodiscard]] virtual Feed own_feed() const { return Feed::kLanes; }
  // The same as rtl(), or what takes its place if the setup feeds packets to the core.
  FrontEndRtl fed_rtl();
  // What the reference model gets, without the front panel's events. Throws InputError for options
  // that need the RTL.
  virtual EventSourceFactory model_events();

  // Of the replay, from 0 to 1.
  [[nodiscard]] virtual std::optional<double> share_read() const;
  // What the user should know of the part that has been replayed.
  [[nodiscard]] virtual std::vector<std::string> notices() const;
  // Adds to a run's settings what its reader must know of the source.
  virtual void add_to_settings(nlohmann::ordered_json& /*settings*/) const {}
  // Adds to a run's summary what the trace's frames cannot say of their source.
  virtual void add_to_summary(nlohmann::ordered_json& /*summary*/,
                              const device::Status& /*status*/) const {}
  // Takes from a device's record what the bench had to make up.
  virtual void remove_additions(Record& /*record*/) {}
  // After the run: the report of the model that sent the traffic, if it has one.
  virtual std::string take_model_report() { return {}; }

  const Traffic traffic;

 protected:
  // The events of a link with lanes, as a perfect receiver would give them. Empty for a bus.
  virtual EventSourceFactory ideal_events() { return {}; }
  // Of a packet file or the feed. A script can send what only lanes carry, such as a bad code.
  // Unless `has_lanes`, reading such a thing throws InputError.
  [[nodiscard]] PacketSourceFactory packets(bool has_lanes = false) const;
  // The rows of a lane file, or none if the lanes are dark.
  [[nodiscard]] LaneSourceFactory lanes() const;
  // Tells the link whether its traffic may keep it waiting, as a pipe or a script does.
  [[nodiscard]] std::unique_ptr<Stimulus> noting_waits(std::unique_ptr<Stimulus> link) const;
  // Throws InputError for the options that the model of a link with lanes cannot follow.
  void refuse_lane_options() const;
  // Throws InputError for the options that the model of a tap cannot follow.
  void refuse_rtl_options() const;
};

}  // namespace ibscope::sim
