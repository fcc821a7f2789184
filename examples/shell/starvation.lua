-- The receiver withholds its credits for 200 us, and the report says when the sender was starved.

analyzer_arm()
local a, b = pair()
local source, target = lmr_create(a, "64KiB"), lmr_create(b, "64KiB")
fault { "credits", where = "rc.rdma_write_first", duration = "200us" }
ep_post_rdma_write(a, source, target)
complete(a)
analyzer_stop()

local lane = trace_report("credits").lanes[1]
assert(lane.starvations == 1 and lane.overruns == 0)
print(("VL %d was starved for %d us"):format(lane.vl, lane.starved_ns // 1000))
