# An RDMA read, on any QP, waits over 20 us for its first response, or from that to its last.
const limit = 20us

state watch {
  # The first response has the request's PSN, but another QP number.
  on rc.rdma_read_request -> start wait[lrh.slid, lrh.dlid, bth.psn]
  on rc.rdma_read_response_only -> stop wait[lrh.dlid, lrh.slid, bth.psn]
  # The last response has the first one's QP number, but another PSN.
  on rc.rdma_read_response_first
    -> stop wait[lrh.dlid, lrh.slid, bth.psn], start transfer[lrh.dlid, bth.destqp]
  on rc.rdma_read_response_last -> stop transfer[lrh.dlid, bth.destqp]
  after limit since wait -> trigger
  after limit since transfer -> trigger
}
