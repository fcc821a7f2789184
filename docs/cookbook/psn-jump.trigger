# A request on any QP whose PSN is not the next one, across PSN wrap.
event request = bth.opcode in {0..12, 19, 20, 22, 23, 28, 29} and not error

# A new connection may take the number of an old QP. This is the CM's REP.
restart on mad.mgmtclass == 7 and mad.attributeid == 0x13

state watch {
  on request and bth.psn != $next[lrh.dlid, bth.destqp] -> trigger
  # A read takes one PSN for each packet of its response, so the next one is not known.
  on request and rc.rdma_read_request -> forget next[lrh.dlid, bth.destqp]
  on request -> remember next[lrh.dlid, bth.destqp] = bth.psn + 1
}
