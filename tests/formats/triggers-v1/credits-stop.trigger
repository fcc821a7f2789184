# Direction 1 sends no flow control packet for 300 us.
state first {
  on link and dir == 1 -> goto alive
}
state alive {
  on link and dir == 1 -> goto alive
  after 300us -> trigger
}
