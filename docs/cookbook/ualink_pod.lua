-- The traffic of ualink-late-tag's cases: accelerator 0 has over 200 tags open to seven others.
-- With the argument "late", one more read goes to an accelerator whose memory is slow.
local SLOW = 8
pod_open{accelerators = SLOW + 1, memory_delay = "500ns"}

local function post(count)
  for i = 1, count do
    local request = {dst = 1 + i % (SLOW - 1), address = 64 * i, wait = false}
    if i % 2 == 0 then
      pod_read(request)
    else
      request.data = "ping"
      pod_write(request)
    end
  end
end

post(200)
if arg[1] == "late" then pod_fault{"slow", port = SLOW, delay = "3us"} end
pod_read{dst = SLOW, wait = false}
post(200)
pod_wait()
