# A send or write to QP 0x40 whose PSN is not the next one, across PSN wrap.
event request = bth.destqp == 0x40 and bth.opcode in {0..11}

state follow {
  on request and bth.psn != $next -> trigger
  on request -> remember next = bth.psn + 1
}
