# A request that asks for an ACK and gets none that covers it within 100 us.
state idle {
  on dir == 0 and bth.a == 1 -> remember psn = bth.psn, goto unacknowledged
}
state unacknowledged {
  on dir == 1 and ack and bth.psn >= $psn -> goto idle
  after 100us -> trigger
}
