-- Each rank writes its number into the next one's memory. Usage: mpirun -n 4 ibscope shell ring.lua

local psp = psp_create_any()
local mailbox, outbox = lmr_create(), lmr_create()
local everyone = gather { value = { psp = psp_query(psp), mailbox = lmr_query(mailbox) } }
local neighbour = everyone[(rank + 1) % ranks + 1]

local outgoing, incoming = ep_create(), ep_create()
ep_connect(outgoing, neighbour.psp)
cr_accept(evd_wait(psp, "request").cr, incoming)
evd_wait(outgoing, "established")
evd_wait(incoming, "established")

ep_post_rdma_write { outgoing, outbox, neighbour.mailbox, data = string.pack("i4", rank) }
complete(outgoing)
barrier()

assert(string.unpack("i4", lmr_read(mailbox, 4)) == (rank - 1) % ranks)
if rank == 0 then
  print(("the ring of %d is closed"):format(ranks))
end
