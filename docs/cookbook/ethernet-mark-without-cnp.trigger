# A packet with a CE mark gets no CNP within 1 ms, for any sender and receiver.
const limit = 1ms
const between_cnps = 50us  # An adapter may leave the marks unanswered for so long after a CNP

event marked = ip.dsfield.ecn == 3 and bth and not cnp and not rc.acknowledge

state watch {
  on cnp -> stop wait[ip.dst, ip.src], start answered[ip.dst, ip.src]
  on marked and not exists wait[ip.src, ip.dst] and not exists answered[ip.src, ip.dst] -> start wait[ip.src, ip.dst]
  after between_cnps since answered -> count quiet_times
  after limit since wait -> trigger
}
