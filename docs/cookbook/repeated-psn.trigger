# A request on any QP whose PSN is not beyond those that the QP has had: a retry or a duplicate.
event request = bth.opcode in {0..12, 19, 20, 22, 23, 28, 29} and not error

# A new connection may take the number of an old QP. This is the CM's REP.
restart on mad.mgmtclass == 7 and mad.attributeid == 0x13

state watch {
  on request and bth.psn before $next[lrh.dlid, bth.destqp] -> trigger
  on request -> remember next[lrh.dlid, bth.destqp] = bth.psn + 1
}
