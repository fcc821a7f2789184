-- Every payload arrives whole over a link with one wrong bit in a million.

fault { "bit", ber = 1e-6 }
local row = load_test { operation = "write", sizes = "8KiB", depths = 4, count = 100 }[1]
assert(row.verified == 100)
print(faults()[1].struck .. " packets were damaged")
