-- Connects two adapters call by call, then sends, writes and reads, and checks the data.
-- It runs on every backend.

local function side()
  local ia = ia_open()
  local pz = pz_create(ia)
  local evd = evd_create(ia)
  return { ia = ia, evd = evd, ep = ep_create { pz, evd }, lmr = lmr_create(pz, "16KiB") }
end

local client, server = side(), side()

local psp = psp_create { server.ia, port = 7471 }
ep_post_recv(server.ep, server.lmr)
ep_connect { client.ep, to = server.ia, port = 7471, data = "hello" }
local request = evd_wait(psp, "request")
assert(request.data == "hello")
cr_accept(request.cr, server.ep, "welcome")
assert(evd_wait(client.evd, "established").data == "welcome")
evd_wait(server.evd, "established")

lmr_fill { client.lmr, seed = 1 }
ep_post_send { client.ep, client.lmr, size = 2500 }
complete(client.ep)
assert(complete(server.ep).size == 2500)
lmr_check { server.lmr, seed = 1, size = 2500 }

lmr_fill { client.lmr, seed = 2 }
ep_post_rdma_write { client.ep, client.lmr, remote = server.lmr, size = "8KiB" }
complete(client.ep)
lmr_check { server.lmr, seed = 2, size = "8KiB" }

lmr_fill { server.lmr, seed = 3 }
ep_post_rdma_read { client.ep, client.lmr, remote = server.lmr, size = 5000 }
complete(client.ep)
lmr_check { client.lmr, seed = 3, size = 5000 }

ep_post_recv(client.ep, client.lmr)
ep_post_send { server.ep, server.lmr, data = "goodbye" }
complete(server.ep)
assert(lmr_read(client.lmr, complete(client.ep).size) == "goodbye")

ep_disconnect(client.ep)
evd_wait(server.evd, "disconnected")
evd_wait(client.evd, "disconnected")
print("sent, wrote and read on " .. backend)
