#pragma once

#include <vector>

#include "ibscope/record.hpp"
#include "traffic/channel.hpp"

namespace ibscope::cli::shell {

// A simulated link or bus that a script drives. It sends its traffic to the recorders that are
// attached, each of which is in another process.
class Simulation {
 public:
  virtual ~Simulation() = default;

  // Of the front end that can record it.
  [[nodiscard]] virtual hw::Protocol protocol() const = 0;
  // Runs until the traffic that is under way has ended.
  virtual void settle() = 0;

  void attach(sim::Channel& recorder) {
    recorders_.push_back(&recorder);
    begin_stream(recorder);
  }
  // It need not be attached.
  void detach(sim::Channel& recorder) {
    if (std::erase(recorders_, &recorder) != 0) end_stream(recorder);
  }
  [[nodiscard]] bool has_recorders() const { return !recorders_.empty(); }

 protected:
  // A recorder speaks up only once its run has ended, and is then detached.
  template <typename Send>
  void for_each_recorder(Send send) {
    for (std::size_t i = recorders_.size(); i-- > 0;) {
      sim::Channel& recorder = *recorders_[i];
      recorder.has_news() ? detach(recorder) : send(recorder);
    }
  }

  virtual void begin_stream(sim::Channel& /*recorder*/) {}
  virtual void end_stream(sim::Channel& recorder) { recorder.send(sim::MessageType::kEnd); }

 private:
  std::vector<sim::Channel*> recorders_;
};

}  // namespace ibscope::cli::shell
