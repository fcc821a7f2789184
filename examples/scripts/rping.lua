-- ibscope assign TRACE 0x11=rping.lua
-- Each send of rdma-core's rping names a buffer, and its reads and writes carry text.
function decode(message)
  if message.operation ~= "send" then
    return message.data:sub(1, 24)
  end
  if #message.data == 16 then
    return ("buffer %#x key %#x size %d"):format((">I8I4I4"):unpack(message.data))
  end
end
