-- Two writes share the link: by equal weights, then by 3 to 1, then with VL 1 at high priority.

local function race(arbitration)
  link_arbitration(arbitration)
  local writers = {}
  for sl = 0, 1 do
    local a, b = pair { sl = sl }
    writers[sl] = { a, lmr_create(a, "1MiB"), lmr_create(b, "1MiB") }
  end
  ep_post_rdma_write(writers[0])
  ep_post_rdma_write(writers[1])
  local times = { complete(writers[0][1]).latency_ns, complete(writers[1][1]).latency_ns }
  print(("VL 0 took %d us, and VL 1 %d us"):format(times[1] // 1000, times[2] // 1000))
  return times[2] / times[1]
end

assert(math.abs(race {} - 1) < 0.02)
assert(math.abs(race { low = { 51, 153 } } - 2 / 3) < 0.02)
assert(math.abs(race { low = { 64 }, high = { 0, 64 } } - 1 / 2) < 0.02)
