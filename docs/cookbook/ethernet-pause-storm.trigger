# PFC frames keep priority 3 paused for 1 ms: they renew the pause before it runs out, and none ends it.
const limit = 1ms
const pausing_dir = 1
const runs_out = 838us  # 65,535 quanta at 40G. At 10G it is 3355us, and at 25G 1342us

event about_it = dir == pausing_dir and macc.cbfc.enbv.c3 == 1
event pauses = about_it and macc.cbfc.pause_time.c3 != 0
event resumes = about_it and macc.cbfc.pause_time.c3 == 0

state running {
  on pauses -> start stall, start latest, goto paused
}
state paused {
  on pauses -> start latest
  on resumes -> stop stall, stop latest, goto running
  after runs_out since latest -> stop stall, goto running
  after limit since stall -> trigger
}
