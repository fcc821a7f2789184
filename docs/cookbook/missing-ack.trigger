# A request that asks for an ACK, on any QP, gets none that covers it within 100 us.
#
# A request and its ACK have different QP numbers, and one ACK can cover many PSNs. So this tells
# connections apart by their LIDs and the top half of their PSNs. It does not time the last 256
# PSNs of each 4,096, since their ACK may have another top half.
const limit = 100us
event asks = bth.opcode in {0..12, 19, 20, 22, 23, 28, 29} and bth.a == 1 and bth.psn & 0xf00 != 0xf00

state watch {
  on asks
    -> remember asked[lrh.slid, lrh.dlid, bth.psn & 0xfff000] = bth.psn,
       start wait[lrh.slid, lrh.dlid, bth.psn & 0xfff000]
  on ack and bth.psn >= $asked[lrh.dlid, lrh.slid, bth.psn & 0xfff000]
    -> forget asked[lrh.dlid, lrh.slid, bth.psn & 0xfff000],
       stop wait[lrh.dlid, lrh.slid, bth.psn & 0xfff000]
  after limit since wait -> trigger
}
