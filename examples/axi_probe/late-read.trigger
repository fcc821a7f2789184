# A read, with any ID, that has not ended after 1 us.
state watch {
  on ar -> start wait[ar.id]
  on r and r.last == 1 -> stop wait[r.id]
  after 1us since wait -> trigger
}
