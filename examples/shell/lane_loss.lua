-- A lane fails during a write. The link trains again as 1X, and has a quarter of its bandwidth.

local a, b = pair()
local source, target = lmr_create(a, "64KiB"), lmr_create(b, "64KiB")

local function timed_write(seed)
  lmr_fill(source, seed)
  ep_post_rdma_write(a, source, target)
  local latency = complete(a).latency_ns
  lmr_check(target, seed)
  return latency
end

local wide = timed_write(1)
fault { "lane", where = "rc.rdma_write_middle" }
timed_write(2)
local narrow = timed_write(3)
assert(narrow > 3.8 * wide)
print(("64 KiB took %d us at 4X and %d us at 1X"):format(wide // 1000, narrow // 1000))
