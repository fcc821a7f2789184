-- A counter and a lock in remote memory.

local a, b = pair()
local shared = lmr_create(b, 16)

for count = 0, 9 do
  ep_post_fetch_add { a, remote = shared, add = 5 }
  assert(complete(a).original == 5 * count)
end

local function try_lock(owner)
  ep_post_cmp_swap { a, remote = shared, remote_offset = 8, compare = 0, swap = owner }
  return complete(a).original == 0
end
assert(try_lock(7))
assert(not try_lock(8))

local counter, owner = string.unpack("i8i8", lmr_read(shared))
assert(counter == 50 and owner == 7)
print("the counter is 50, and 7 holds the lock")
