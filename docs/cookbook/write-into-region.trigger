# An RDMA write that starts in one page of one host's memory. Other hosts use the same addresses.
const host = 2
const page = {0x7f0000001000..0x7f0000001fff}
event starts_a_write =
  bth.opcode in {rc.rdma_write_first, rc.rdma_write_only, rc.rdma_write_only_with_immediate}

starts_a_write and lrh.dlid == host and reth.va in page
