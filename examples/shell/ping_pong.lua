-- Measures the round trip of a small send. Usage: ping_pong.lua [ROUNDS]

local rounds = tonumber(arg[1] or 100)
local a, b = pair()

local function pass(from, to)
  local inbox = ep_post_recv(to)
  ep_post_send { from, data = "ball" }
  assert(lmr_read(inbox, complete(to).size) == "ball")
  complete(from)
end

local start = now()
for _ = 1, rounds do
  pass(a, b)
  pass(b, a)
end
print(("%d round trips of %.2f us"):format(rounds, (now() - start) / rounds / 1000))
