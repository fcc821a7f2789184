# A VL that has sent flow control packets sends none for 300 us, in either direction.
# One is due every 65,536 symbols, which is 262 us at SDR.
const limit = 300us

state watch {
  on link and not error -> start silence[dir, link.vl]
  after limit since silence -> trigger
}
