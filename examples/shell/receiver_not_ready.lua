-- A send that comes before its receive is sent again, or fails if it may not be.
-- Try: ibscope record --script receiver_not_ready.lua --when rnr -o rnr.pcapng

local a, b = pair()
ep_post_send { a, data = "early" }
sleep "1ms"
local inbox = ep_post_recv(b)
print(("the send took %d us"):format(complete(a).latency_ns // 1000))
assert(lmr_read(inbox, complete(b).size) == "early")

local impatient = pair { rnr_retries = 1 }
ep_post_send { impatient, data = "early" }
local ok, why = pcall(complete, impatient)
assert(not ok and why:find("DAT_DTO_ERR_RECEIVER_NOT_READY"))
print(why)
