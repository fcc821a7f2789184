# A UALink request has no response within 2 us, however many tags are open.
const limit = 2us
event request = upli.channel == 0 and upli.credit == 0
event response = upli.channel in {2, 3} and upli.credit == 0

state watch {
  on request -> start wait[upli.src, upli.port, upli.tag]
  on response -> stop wait[upli.dst, upli.port, upli.tag]
  after limit since wait -> trigger
}
