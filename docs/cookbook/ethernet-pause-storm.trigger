# PFC frames from any port keep priority 3 paused for 1 ms: they renew the pause before it runs out,
# and none ends it. It fires on the first such frame after that time.
const limit = 1ms
const runs_out = 838us  # 65,535 quanta at 40G. At 10G it is 3355us, and at 25G 1342us

event pauses = macc.cbfc.enbv.c3 == 1 and macc.cbfc.pause_time.c3 != 0
event resumes = macc.cbfc.enbv.c3 == 1 and macc.cbfc.pause_time.c3 == 0

state watch {
  on pauses and not exists paused[eth.src] -> start paused[eth.src], start young[eth.src]
  on pauses and not exists young[eth.src] -> trigger
  on pauses -> start paused[eth.src]
  on resumes -> stop paused[eth.src], stop young[eth.src]
  after runs_out since paused -> count expired
  after limit since young -> count long_pauses
}
