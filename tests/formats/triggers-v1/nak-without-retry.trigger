# A NAK whose packet is not sent again within 1 ms.
event request = dir == 0 and bth.opcode in {0..12}
drop link
keep first 128 bytes

state watch {
  on nak -> remember psn = bth.psn, goto waiting
}
state waiting {
  on request and bth.psn == $psn -> goto watch
  after 1ms -> trigger
}
