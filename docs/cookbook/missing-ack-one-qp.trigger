# On one connection, the latest request that asks for an ACK gets none that covers it within 100 us.
const limit = 100us
const requester_lid = 1
const requester_qp = 0x100
const responder_lid = 2
const responder_qp = 0x200

event asks = lrh.dlid == responder_lid and bth.destqp == responder_qp and bth.a == 1 and not aeth
event answer = lrh.dlid == requester_lid and bth.destqp == requester_qp and ack

state watch {
  on asks -> remember asked = bth.psn, start wait
  on answer and not bth.psn before $asked -> stop wait
  after limit since wait -> trigger
}
