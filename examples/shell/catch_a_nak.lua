-- Loses one packet of a write, and checks what the analyzer's RTL made of it.

analyzer_arm { when = "nak", output = arg[1] }
local a, b = pair()
local source, target = lmr_create(a, "16KiB"), lmr_create(b, "16KiB")
lmr_fill(source)

fault { "lose", where = "rc.rdma_write_middle", skip = 3 }
ep_post_rdma_write(a, source, target)
complete(a)
lmr_check(target)

local run = analyzer_stop()
assert(run.triggered)
local write = trace_decode { level = "transport", where = 'row.operation == "write"' }[1]
assert(write.bytes == 16384 and write.naks == 1)
for _, found in ipairs(trace_report("errors").kinds) do
  print(found.kind, found.example)
end
print("the NAK is frame " .. run.trigger_packet)
