#include "analysis/copies.hpp"

#include <gtest/gtest.h>

#include "analysis/traffic.hpp"

namespace ibscope::testing {
namespace {

TEST(Copies, AreToldFromRetriesByTheirCircumstances) {
  const Step unreliable = request(protocol::kUcSendOnly, 1);
  // A mark for each frame: C for a copy, ? for what may turn out to be one, and . for neither.
  const struct {
    const char* name;
    Steps steps;
    std::string marks;
  } cases[] = {
      {"too quick for a time-out", {send(1), send(1)}, ".C"},
      {"slow enough for a time-out", {send(1), pause_us(8), send(1)}, ".?"},
      {"too late for any copy", {send(1), pause_us(1000), send(1)}, ".."},
      {"a NAK has called for it", {send(1), ack(1, kNakSyndrome), send(1)}, "..?"},
      {"the requester has gone back", {send(1), pause_us(1000), send(2), send(1), send(2)}, "...?"},
      {"UC never retries", {unreliable, pause_us(500), unreliable}, ".C"},
      {"three copies at most", Steps(5, send(1)), ".CCC."},
      {"a responder may repeat itself", {ack(1), send(2), ack(1)}, "..?"},
      {"where responses come twice, so do requests",
       {ack(1), ack(1), send(2), pause_us(500), send(2)},
       ".C.C"},
  };
  for (const auto& [name, steps, marks] : cases) {
    analysis::Copies copies;
    std::string found;
    const Analysed trace(steps, [&](const protocol::Subject& subject, const trace::Entry&) {
      analysis::Packet packet = analysis::Packet::of(subject).value();
      copies.mark(packet);
      found += packet.is_copy ? 'C' : packet.may_be_copy ? '?' : '.';
    });
    EXPECT_EQ(found, marks) << name;
  }
}

}  // namespace
}  // namespace ibscope::testing
