# Record only every hundredth word, and trigger on the third multiple of 16 after 500.
event hundred = frame[0:4] in {0x0, 0x64, 0xc8, 0x12c, 0x190, 0x1f4, 0x258, 0x2bc, 0x320, 0x384}
drop not hundred

state before {
  on frame[0:4] == 0x1f4 -> goto counting
}
state counting {
  on 3 times frame[3] == x0 -> trigger
}
