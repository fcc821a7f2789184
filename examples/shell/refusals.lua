-- The ways in which a connection is not made.

local server, client = ia_open(), ia_open()

local ep = ep_create(client)
ep_connect { ep, to = server, port = 7999 }
evd_wait(ep, "non_peer_rejected")

ep_reset(ep)
local psp = psp_create(server)
ep_connect(ep, psp)
cr_reject(evd_wait(psp, "request").cr)
evd_wait(ep, "peer_rejected")

ep_reset(ep)
ep_connect { ep, psp, timeout = "200ms" }
evd_wait(ep, "timed_out")
print("nobody listened, then somebody refused, then nobody answered")
