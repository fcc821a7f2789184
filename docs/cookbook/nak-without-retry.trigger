# The packet that a sequence error NAK asks for is not sent again within 1 ms, on any QP.
const limit = 1ms
event sequence_error = nak and aeth.syndrome.error_code == 0
event request = bth.opcode in {0..12, 19, 20, 22, 23, 28, 29}
drop link
keep first 128 bytes

state watch {
  on sequence_error -> start wait[lrh.dlid, lrh.slid, bth.psn]
  on request -> stop wait[lrh.slid, lrh.dlid, bth.psn]
  after limit since wait -> trigger
}
