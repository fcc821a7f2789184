# An RDMA read, on any QP, gets neither data nor a NAK within 1 ms.
const limit = 1ms
event answer = rc.rdma_read_response_first or rc.rdma_read_response_only or nak or rnr

state watch {
  # The answer has the request's PSN, but another QP number.
  on rc.rdma_read_request -> start wait[lrh.slid, lrh.dlid, bth.psn]
  on answer -> stop wait[lrh.dlid, lrh.slid, bth.psn]
  after limit since wait -> trigger
}
