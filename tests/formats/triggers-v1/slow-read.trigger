# An RDMA read that takes more than 20 us from request to last response.
event done = rc.rdma_read_response_last or rc.rdma_read_response_only

state idle {
  on rc.rdma_read_request -> start latency, goto requested
}
state requested {
  on rc.rdma_read_response_first -> goto responding
  on done -> goto idle
  after 20us since latency -> trigger
}
state responding {
  on done -> goto idle
  after 20us since latency -> trigger
}
