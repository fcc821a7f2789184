# A packet with a CE mark gets no CNP within 1 ms, for any sender and receiver.
const limit = 1ms
const between_cnps = 50us  # An adapter may leave the marks unanswered for so long after a CNP

event answerable = bth and not cnp and not rc.acknowledge

state watch {
  on cnp and ip -> stop wait[ip.dst, ip.src], start answered[ip.dst, ip.src]
  on answerable and ip.dsfield.ecn == 3 and not exists wait[ip.src, ip.dst] and not exists answered[ip.src, ip.dst] -> start wait[ip.src, ip.dst]
  on cnp and ipv6 -> stop wait[ipv6.dst[12:4], ipv6.src[12:4]], start answered[ipv6.dst[12:4], ipv6.src[12:4]]
  on answerable and ipv6.tclass.ecn == 3 and not exists wait[ipv6.src[12:4], ipv6.dst[12:4]] and not exists answered[ipv6.src[12:4], ipv6.dst[12:4]] -> start wait[ipv6.src[12:4], ipv6.dst[12:4]]
  after between_cnps since answered -> count quiet_times
  after limit since wait -> trigger
}
