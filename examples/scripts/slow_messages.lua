-- ibscope verify TRACE slow_messages.lua
local limit_ns = 1000000

function on_transport(message)
  if (message.latency_ns or 0) > limit_ns then
    fail(("the %s to %s took %d us"):format(message.operation, message.dst, message.latency_ns // 1000))
  end
end
