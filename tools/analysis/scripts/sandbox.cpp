#include "analysis/scripts/sandbox.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <lua.hpp>
#include <utility>

#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::analysis {

// A timer on the thread's CPU time ticks all along, so a call costs no system call. Past the limit,
// a hook raises an error. Hooks do not run in a pattern match and the like, so if that does
// not help, the tick jumps out.
struct Watch {
  static constexpr int kTickMs = 20;
  static constexpr int kMsBeforeJump = 200;

  static void start() { thread_local const Timer kTimer; }

  static void tick(int /*signal*/);

  Sandbox* volatile running = nullptr;
  volatile std::sig_atomic_t ms_left = 0;
  volatile std::sig_atomic_t host_calls = 0;
  sigjmp_buf way_out{};

 private:
  struct Timer {
    Timer() {
      struct sigaction action {};
      action.sa_handler = tick;
      action.sa_flags = SA_RESTART | SA_NODEFER;
      sigevent event{};
      event.sigev_notify = SIGEV_THREAD_ID;
      event.sigev_signo = SIGVTALRM;
      event._sigev_un._tid = gettid();
      constexpr timespec kTick{0, kTickMs * 1'000'000};
      constexpr itimerspec kEveryTick{kTick, kTick};
      if (sigaction(SIGVTALRM, &action, nullptr) != 0 ||
          timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &id) != 0 ||
          timer_settime(id, 0, &kEveryTick, nullptr) != 0) {
        throw IoError("there is no timer to limit a script with");
      }
    }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { timer_delete(id); }

    timer_t id{};
  };
};

namespace {

thread_local Watch watch;

constexpr int kJumped = -1;

void out_of_time(lua_State* state, lua_Debug* /*where*/) { luaL_error(state, "out of time"); }

// A finalizer runs without hooks, and may do so in the middle of a HostCall.
int set_metatable_without_finalizer(lua_State* state) {
  lua_settop(state, 2);
  lua_pushliteral(state, "__gc");
  if (lua_istable(state, 2) && lua_rawget(state, 2) != LUA_TNIL)
    return luaL_error(state, "__gc is not allowed here");
  lua_settop(state, 2);
  return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

void open_harmless_libraries(lua_State* state) {
  for (const luaL_Reg& library : {luaL_Reg{LUA_GNAME, luaopen_base},
                                  {LUA_STRLIBNAME, luaopen_string},
                                  {LUA_TABLIBNAME, luaopen_table},
                                  {LUA_MATHLIBNAME, luaopen_math},
                                  {LUA_UTF8LIBNAME, luaopen_utf8}}) {
    luaL_requiref(state, library.name, library.func, 1);
  }
  lua_getglobal(state, "setmetatable");
  lua_pushcclosure(state, set_metatable_without_finalizer, 1);
  lua_setglobal(state, "setmetatable");
  // `load` would take compiled code, which Lua does not check.
  for (const char* name : {"dofile", "loadfile", "load", "warn", "print"}) {
    lua_pushnil(state);
    lua_setglobal(state, name);
  }
}

int call_body(lua_State* state) {
  const auto& body = *static_cast<const std::function<void(lua_State*)>*>(lua_touserdata(state, 1));
  lua_settop(state, 0);
  body(state);
  return 0;
}

}  // namespace

void Watch::tick(int /*signal*/) {
  if (watch.running == nullptr) return;
  watch.ms_left = watch.ms_left - kTickMs;
  if (watch.ms_left >= 0) return;
  lua_sethook(watch.running->state_, out_of_time, LUA_MASKCOUNT, 1);
  if (watch.ms_left < -kMsBeforeJump && watch.host_calls == 0) siglongjmp(watch.way_out, 1);
}

HostCall::HostCall() { watch.host_calls = watch.host_calls + 1; }
HostCall::~HostCall() { watch.host_calls = watch.host_calls - 1; }

Sandbox::Sandbox(std::string name, bool trusted) : name_(std::move(name)), trusted_(trusted) {
  if (!trusted) Watch::start();
  state_ = lua_newstate(allocate, this);
  if (state_ == nullptr) throw std::bad_alloc();
  run(trusted ? luaL_openlibs : open_harmless_libraries);
}

// After a jump the state is not fit to be closed.
Sandbox::~Sandbox() {
  if (trusted_) lua_close(state_);
  for (Link* link = blocks_.after; link != &blocks_;) std::free(std::exchange(link, link->after));
}

void* Sandbox::allocate(void* sandbox, void* block, std::size_t old_bytes, std::size_t new_bytes) {
  const HostCall host;
  Sandbox& self = *static_cast<Sandbox*>(sandbox);
  Link* const old = block == nullptr ? nullptr : static_cast<Link*>(block) - 1;
  const std::size_t others = self.bytes_ - (old == nullptr ? 0 : sizeof(Link) + old_bytes);
  if (!self.trusted_ && (new_bytes > kMostBytes || others + new_bytes > kMostBytes) &&
      (old == nullptr || new_bytes > old_bytes))
    return nullptr;
  const Link place = old == nullptr ? Link{&self.blocks_, self.blocks_.after} : *old;
  if (new_bytes == 0) {
    place.before->after = place.after;
    place.after->before = place.before;
    self.bytes_ = others;
    std::free(old);
    return nullptr;
  }
  auto* const link = static_cast<Link*>(std::realloc(old, sizeof(Link) + new_bytes));
  if (link == nullptr) return nullptr;
  *link = place;
  place.before->after = place.after->before = link;
  self.bytes_ = others + sizeof(Link) + new_bytes;
  return link + 1;
}

int Sandbox::run_watched(const std::function<void(lua_State*)>& body) {
  if (sigsetjmp(watch.way_out, 0) != 0) return kJumped;
  lua_settop(state_, 0);
  lua_pushcfunction(state_, call_body);
  lua_pushlightuserdata(state_, const_cast<std::function<void(lua_State*)>*>(&body));
  watch.running = trusted_ ? nullptr : this;
  return lua_pcall(state_, 1, 0, 0);
}

void Sandbox::run(const std::function<void(lua_State*)>& body) {
  if (is_spent_) throw ScriptError(fmt::format("{}: it has met a limit", name_));
  const std::uint64_t earned_ms = ++calls_ * kMostUsPerCall / 1000;
  const int allowed_ms = static_cast<int>(
      kMostMsInOneCall - std::min(kMostMsInOneCall, spent_ms_ - std::min(spent_ms_, earned_ms)));
  watch.ms_left = allowed_ms;
  const int status = run_watched(body);
  watch.running = nullptr;
  spent_ms_ += allowed_ms - watch.ms_left;
  is_spent_ = watch.ms_left < 0 || status == LUA_ERRMEM;
  if (watch.ms_left < 0) {
    throw ScriptError(fmt::format(
        "{}: it takes too long: the limit is {} in one call, and {} us a call on average", name_,
        format_time(kMostMsInOneCall * 1'000'000), kMostUsPerCall));
  }
  if (status == LUA_ERRMEM)
    throw ScriptError(
        fmt::format("{}: it needs more than {} of memory", name_, format_size(kMostBytes)));
  if (status == LUA_OK) return;
  constexpr std::size_t kLongestMessage = 500;
  const std::string message =
      lua_type(state_, -1) == LUA_TSTRING
          ? printable(std::string_view(lua_tostring(state_, -1)).substr(0, kLongestMessage))
          : "an error that is no text";
  // Lua names the place, but shortens a long name.
  throw ScriptError(message.starts_with(name_) || message.starts_with("...")
                        ? message
                        : fmt::format("{}: {}", name_, message));
}

}  // namespace ibscope::analysis
