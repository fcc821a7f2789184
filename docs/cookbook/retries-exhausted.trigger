# The fourth NAK to one QP with no ACK to it in between.
const tolerated = 3

state watch {
  on nak and naks[lrh.dlid, bth.destqp] >= tolerated -> trigger
  on nak -> count naks[lrh.dlid, bth.destqp]
  on ack -> forget naks[lrh.dlid, bth.destqp]
}
