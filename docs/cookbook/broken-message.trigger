# A request starts on a QP whose last send or write has not ended.
event first = bth.opcode in {rc.send_first, rc.rdma_write_first}
event request = bth.opcode in {0..12, 19, 20, 22, 23, 28, 29}
event continues = bth.opcode in {1..3, 7..9, 22}
event middle = bth.opcode in {rc.send_middle, rc.rdma_write_middle}

# A new connection may take the number of an old QP. This is the CM's REP.
restart on mad.mgmtclass == 7 and mad.attributeid == 0x13

state watch {
  # A retry starts the same message or an earlier one again, which is no fault.
  on request and not continues and $began[lrh.dlid, bth.destqp] before bth.psn -> trigger
  on first -> remember began[lrh.dlid, bth.destqp] = bth.psn
  on request and not middle -> forget began[lrh.dlid, bth.destqp]
}
