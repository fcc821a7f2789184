# A request that asks for an ACK and gets none that covers it within 100 us.
# An ACK covers it if its PSN is less than half the range ahead, which may be across the wrap.
event asks = dir == 0 and bth.a == 1
event answer = dir == 1 and ack

state idle {
  on asks and bth.psn < 0x800000 -> remember psn = bth.psn, remember far = bth.psn + 0x800000, goto low
  on asks -> remember psn = bth.psn, remember far = bth.psn + 0x800000, goto high
}
state low {
  on answer and bth.psn >= $psn and bth.psn < $far -> goto idle
  after 100us -> trigger
}
state high {
  on answer and (bth.psn >= $psn or bth.psn < $far) -> goto idle
  after 100us -> trigger
}
