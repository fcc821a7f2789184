# One QP gets a fifth RNR NAK for the same packet: its receiver posts no buffer.
const tolerated = 4
event again = rnr and bth.psn == $refused[lrh.dlid, bth.destqp]

state watch {
  on again and rnrs[lrh.dlid, bth.destqp] >= tolerated -> trigger
  on again -> count rnrs[lrh.dlid, bth.destqp]
  on rnr
    -> remember refused[lrh.dlid, bth.destqp] = bth.psn,
       clear rnrs[lrh.dlid, bth.destqp], count rnrs[lrh.dlid, bth.destqp]
  on ack -> forget refused[lrh.dlid, bth.destqp], forget rnrs[lrh.dlid, bth.destqp]
}
