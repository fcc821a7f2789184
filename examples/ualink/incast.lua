-- Fifteen accelerators write to one, over noisy links. The tap is where they all arrive.
pod_open { accelerators = 16, switches = 2, tap = 10, side = "completer" }
pod_fault { kind = "crc", rate = 0.005 }

local load = pod_load { pattern = "incast", dst = 5, count = 100, depth = 16 }
assert(load.wrong == 0 and load.failed == 0)
print(("%.0f Gb/s, with %d CRC errors"):format(load.gbps, pod_faults()[1].struck))
