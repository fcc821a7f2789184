-- A window gives out part of a region. What goes beyond it ends the connection.

local function attempt(post, remote_offset, key_error)
  local a, b = pair()
  local region = lmr_create { b, "8KiB", remote_read = false, remote_write = false }
  local window = rmr_bind { rmr_create(b), region, size = 1000, offset = 4096, remote_write = false }
  window.key = window.key ~ key_error
  post { a, remote = window, size = 100, remote_offset = remote_offset }
  return evd_wait(ep_query(a).request_evd).status
end

assert(attempt(ep_post_rdma_read, 900, 0) == "DAT_DTO_SUCCESS")
assert(attempt(ep_post_rdma_read, 901, 0) == "DAT_DTO_ERR_REMOTE_ACCESS")
assert(attempt(ep_post_rdma_read, 0, 1) == "DAT_DTO_ERR_REMOTE_ACCESS")
assert(attempt(ep_post_rdma_write, 0, 0) == "DAT_DTO_ERR_REMOTE_ACCESS")
print("bounds, key and rights were checked")
