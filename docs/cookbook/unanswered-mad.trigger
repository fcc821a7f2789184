# A management Get or Set has no response within 10 ms, however many are open.
const limit = 10ms

state watch {
  on mad.method in {1, 2} -> start wait[mad.transactionid]
  on mad.method == 0x81 -> stop wait[mad.transactionid]
  after limit since wait -> trigger
}
