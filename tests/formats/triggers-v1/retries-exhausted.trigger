# The fourth NAK with no ACK in between. The summary shows the counter.
state watch {
  on nak and naks >= 3 -> trigger
  on nak -> count naks
  on ack -> clear naks
}
