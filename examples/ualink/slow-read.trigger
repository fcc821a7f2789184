# A read that has no response after 200 ns. It watches one read at a time.
event response = upli.channel == 2 and upli.credit == 0

state idle {
  on upli.read -> remember tag = upli.tag, goto waiting
}
state waiting {
  on response and upli.tag == $tag -> goto idle
  after 200ns -> trigger
}
