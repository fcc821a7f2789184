# A new send begins on QP 0x40 while the last has not ended.
event ours = bth.destqp == 0x40

state between {
  on ours and rc.send_first -> goto inside
}
state inside {
  on ours and (rc.send_last or rc.send_last_with_immediate) -> goto between
  on ours and (rc.send_first or rc.send_only) -> trigger
}
