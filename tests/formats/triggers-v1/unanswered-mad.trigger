# A management Get or Set that has no response within 10 ms.
state idle {
  on mad.method in {1, 2} -> remember id = mad.transactionid, goto asked
}
state asked {
  on mad.method == 0x81 and mad.transactionid == $id -> goto idle
  after 10ms -> trigger
}
