-- One of each transaction, on two switches.
pod_open { accelerators = 4, switches = 2 }

pod_write { dst = 2, address = 0x1000, data = "a pod of four..." }
local read = pod_read { dst = 2, address = 0x1000, size = 16 }
assert(read.data == "a pod of four...")
print(("a read takes %g ns, %g of them in switches"):format(read.latency_ns, read.layers_ns.switch))

assert(pod_fetch_add { dst = 3, add = 5 }.old == 0)
assert(pod_compare_swap { dst = 3, compare = 5, swap = 9 }.old == 5)
assert(string.unpack("<i8", pod_peek { accelerator = 3, size = 8 }) == 9)

pod_send { dst = 1, data = "ping" }
assert(pod_receive(1).data == "ping")
