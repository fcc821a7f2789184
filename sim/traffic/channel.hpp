#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ibscope/descriptor.hpp"
#include "ibscope/record.hpp"

namespace ibscope::sim {

// All that two of our processes say to each other. Both run the same program, so this is no file
// format, and may change freely.
enum class MessageType : std::uint8_t {
  // From a recorder to the source of its traffic.
  kReady,  // It is armed, and reads
  kStop,   // Its run has ended, and it waits for kEnd

  // From the source.
  kPacket,  // See packet_stream.hpp
  kCycle,   // The wires of a tapped bus in one clock cycle, as its front end defines them
  kEnd,     // No more traffic follows. The body is the source's report as JSON, or empty

  // A request to a process, and its answer. The bodies are MessagePack.
  kCall,
  kResult,

  // The process has failed, and the body says why. receive() throws these.
  kInputError,
  kIoError,
};

struct ChannelMessage {
  MessageType type{};
  Bytes body;  // Valid until the next receive()
};

// One end of a socket between two processes. What is sent to an end that has closed is dropped.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  // For traffic: the message is held back until many can be sent at once. Its body is both parts.
  void queue(MessageType type, Bytes body, Bytes more = {});
  // Sends the message at once, after those in the queue.
  void send(MessageType type, Bytes body = {});

  // Waits for the next message. Gives nothing if the other end has closed, or if `gives_up` says
  // so first. Throws InputError or IoError if that is what the other end has sent.
  std::optional<ChannelMessage> receive();
  // Whether the other end has sent something, or has closed. It may notice that 10 ms late, and so
  // is cheap enough to ask for each packet.
  bool has_news();

  // Asked every 100 ms while receive() waits, and after each signal.
  std::function<bool()> gives_up;

 private:
  void flush();
  bool buffer(std::size_t bytes);

  Descriptor socket_;
  std::vector<std::uint8_t> unsent_;
  std::vector<std::uint8_t> received_;
  std::size_t taken_ = 0;  // The bytes of `received_` that receive() has given out
  bool has_news_ = false;
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace ibscope::sim
