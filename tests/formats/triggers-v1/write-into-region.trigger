# An RDMA write that starts in one page of remote memory.
bth.opcode in {rc.rdma_write_first, rc.rdma_write_only}
  and reth.va in {0x7f0000001000..0x7f0000001fff}
