#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "ibscope/error.hpp"

struct lua_State;

namespace ibscope::analysis {

class ScriptError : public InputError {
 public:
  using InputError::InputError;
};

// A Lua state that cannot reach files or processes, and has limits on time and memory.
class Sandbox {
 public:
  static constexpr std::size_t kMostBytes = 64 << 20;
  static constexpr std::uint64_t kMostMsInOneCall = 2000;
  // Beyond the time of one call, on average.
  static constexpr std::uint64_t kMostUsPerCall = 200;

  // A trusted one has all of Lua's libraries, and no limits.
  Sandbox(std::string name, bool trusted);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // Runs `body` in protected mode. Throws ScriptError. A script that is stuck in Lua's own
  // functions is left with a jump, so `body` must hold nothing that needs a destructor.
  void run(const std::function<void(lua_State*)>& body);
  // Whether it has met a limit, and can run no more.
  [[nodiscard]] bool is_spent() const { return is_spent_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  // Before each of Lua's blocks, so that they can be freed whatever state it is in.
  struct alignas(std::max_align_t) Link {
    Link* before;
    Link* after;
  };
  friend struct Watch;

  static void* allocate(void* sandbox, void* block, std::size_t old_bytes, std::size_t new_bytes);
  int run_watched(const std::function<void(lua_State*)>& body);

  std::string name_;
  bool trusted_;
  Link blocks_{&blocks_, &blocks_};
  std::size_t bytes_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t spent_ms_ = 0;
  bool is_spent_ = false;
  lua_State* state_ = nullptr;
};

// Marks our own code that a script has called, which no jump may leave.
class HostCall {
 public:
  HostCall();
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;
  ~HostCall();
};

}  // namespace ibscope::analysis
