# One direction carries more than 80,000 bytes in an interval of 100 us, which is 6.4 Gb/s.
const limit = 80000
const interval = 100us

state idle {
  on infiniband -> count sent[dir] by frame.len, goto measuring
}
state measuring {
  # The test sees the count from before this packet.
  on infiniband and sent[dir] > limit -> trigger
  on infiniband -> count sent[dir] by frame.len
  after interval -> restart
}
