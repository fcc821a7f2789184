-- Unreliable datagrams, and one with the wrong queue key, which is dropped.

local a, b = pair { type = "ud" }
local inbox = ep_post_recv(b)

local wrong = ep_query(b)
wrong.key = 0x1234
ep_post_send { a, to = wrong, data = "not for you" }
complete(a)
ep_post_send { a, to = b, data = "for you", immediate = 42 }
complete(a)

local got = complete(b)
assert(got.immediate == 42 and lmr_read(inbox, got.size) == "for you")
print("one datagram of two arrived")
