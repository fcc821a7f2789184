# A VL has fewer than 64 credits left, which is too few for a packet of 4 KiB.
# Its credit is the limit (FCCL) that the other direction gave, less the blocks sent (FCTBS).
const least = 64
event update0 = link.op == 0 and dir == 0 and not error
event update1 = link.op == 0 and dir == 1 and not error

# The counts start anew when the link trains.
restart on ts1

state watch {
  on update0 and $limit0[link.vl] - link.fctbs < least -> trigger
  on update1 and $limit1[link.vl] - link.fctbs < least -> trigger
  on update0 -> remember limit1[link.vl] = link.fccl
  on update1 -> remember limit0[link.vl] = link.fccl
}
