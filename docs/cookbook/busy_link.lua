-- The traffic of the cookbook's cases: 200 healthy connections, and the scenes that the arguments
-- name. The scenes are played one after another, in the middle of that traffic.
--
--   ibscope record --script busy_link.lua --script-arg lost_write -o out.pcapng

local CONNECTIONS = 200
local MTU = 256
local LONG = 2 * MTU + 8 -- Three packets
local PSN = 0x5000       -- The first of the connection that most scenes use

local function connect(options)
  options.mtu = options.mtu or MTU
  local a, b = pair(options)
  return {a = a, b = b, here = lmr_create(a), there = lmr_create(b), open = 0}
end

local function write(c, size)
  ep_post_rdma_write{c.a, c.here, c.there, size = size or 8}
  c.open = c.open + 1
end

local function read(c, size)
  ep_post_rdma_read{c.a, c.here, c.there, size = size or 8}
  c.open = c.open + 1
end

local function send(c, size)
  ep_post_send{c.a, c.here, size = size or 8}
  c.open = c.open + 1
end

local function receive(c) ep_post_recv{c.b, c.there} end

local function finish(c)
  if c.open > 0 then complete(c.a, c.open) end
  c.open = 0
end

-- Its QPs are 0x100 at LID 1 and 0x200 at LID 2, and it has VL 1 to itself.
local ours = connect{psn = PSN, sl = 1, rnr_timer = 1}
local OUR_REQUESTS = "dir == 0 and bth.destqp == 0x200"
local OUR_RESPONSES = "dir == 1 and bth.destqp == 0x100"

-- Every other connection has its requester at LID 2. The PSNs of the first one wrap.
local healthy = {}
for i = 1, CONNECTIONS do
  local c = connect{psn = i == 1 and 0xffffff or nil}
  if i % 2 == 0 then c.a, c.b, c.here, c.there = c.b, c.a, c.there, c.here end
  healthy[i] = c
end

local operations = {
  function(c) receive(c) send(c) end,
  function(c) read(c) end,
  function(c) write(c) write(c) end, -- One ACK covers both
  function(c) ep_post_fetch_add{c.a, c.here, c.there} c.open = c.open + 1 end,
  function(c) write(c, LONG) end,
  function(c) read(c, LONG) end,
  function(c) receive(c) send(c, LONG) end,
}

-- Lets so many microseconds pass. In each, the next three connections post an operation.
local posted = 0
local function busy(microseconds)
  for _ = 1, microseconds do
    for _ = 1, 3 do
      local c = healthy[posted % CONNECTIONS + 1]
      finish(c)
      operations[posted % #operations + 1](c)
      posted = posted + 1
    end
    sleep("1us")
  end
end

local function with_psn(packets, offset)
  return ("%s and bth.psn == %d"):format(packets, PSN + offset)
end

-- The model has no subnet manager, so these SMPs are put together field by field.
local GET, SET, RESPONSE = 0x01, 0x02, 0x81
local function port_info(method, id, fields)
  local all = {
    ["lrh.vl"] = 15, ["lrh.slid"] = 0xffff, ["lrh.dlid"] = 0xffff, ["mad.baseversion"] = 1,
    ["mad.mgmtclass"] = 0x81, ["mad.classversion"] = 1, ["mad.method"] = method,
    ["mad.status"] = method == RESPONSE and 0x8000 or 0, ["mad.transactionid"] = id,
    ["mad.attributeid"] = 0x15, ["mad.attributemodifier"] = 1,
  }
  for name, value in pairs(fields or {}) do all[name] = value end
  link_inject{"ud.send_only", all, size = 256, dir = method == RESPONSE and 1 or 0}
  busy(1)
end

-- The host on a port of the switch at the other end.
local function behind(port, lid)
  return {["smpdirected.hopcount"] = 2, ["smpdirected.initialpath"] = string.char(0, 1, port),
          ["portinfo.lid"] = lid}
end

local function by_lid(to, lid)
  return {["mad.mgmtclass"] = 0x01, ["lrh.slid"] = 1, ["lrh.dlid"] = to, ["portinfo.lid"] = lid}
end

local function inject_write(lid, address)
  link_inject{"rc.rdma_write_only", {["lrh.slid"] = 1, ["lrh.dlid"] = lid, ["bth.destqp"] = 0x40,
                                     ["reth.va"] = address, ["reth.dmalen"] = 8}, size = 8}
end

local scenes = {}

-- A write loses its second packet, which a NAK then asks for.
function scenes.lost_middle()
  fault{"lose", where = OUR_REQUESTS .. " and rc.rdma_write_middle"}
  write(ours, LONG)
  busy(10)
  finish(ours)
end

-- The second of three writes is lost.
function scenes.lost_write()
  fault{"lose", where = OUR_REQUESTS, skip = 1}
  for _ = 1, 3 do write(ours) end
end

function scenes.lost_twice()
  fault{"lose", where = with_psn(OUR_REQUESTS, 0), count = 2}
  write(ours, LONG)
end

function scenes.lost_last()
  fault{"lose", where = OUR_REQUESTS .. " and rc.rdma_write_last"}
  write(ours, LONG)
  write(ours)
end

-- The retry starts a message again that has not ended.
function scenes.lost_before_long()
  fault{"lose", where = OUR_REQUESTS}
  write(ours)
  write(ours, 16 * MTU)
  busy(20)
end

function scenes.repeated()
  fault{"repeat", where = OUR_REQUESTS}
  write(ours)
end

-- The first write's ACK comes after the second write, whose own ACK is lost.
function scenes.lost_ack()
  fault{"lose", where = with_psn(OUR_RESPONSES, 3)}
  write(ours)
  write(ours, LONG)
end

function scenes.two_writes()
  write(ours)
  write(ours)
end

-- Four packets of one write are each lost once, just after the one before has got through.
function scenes.four_naks()
  for i = 0, 3 do fault{"lose", where = with_psn(OUR_REQUESTS, i), skip = i} end
  write(ours, 5 * MTU)
  busy(20)
end

function scenes.access_error()
  ep_post_rdma_read{ours.a, ours.here, ours.there, size = 8, remote_offset = 1 << 20}
end

-- All connections have a read open at once, since each response is held for 7 us.
function scenes.many_reads()
  for _, c in ipairs(healthy) do finish(c) end
  fault{"delay", where = "lrh.vl == 0 and rc.rdma_read_response_only", count = CONNECTIONS,
        duration = "7us"}
  for _, c in ipairs(healthy) do read(c) end
end

function scenes.late_response()
  fault{"delay", where = OUR_RESPONSES, duration = "30us"}
  read(ours)
end

function scenes.late_last_response()
  fault{"delay", where = OUR_RESPONSES .. " and rc.rdma_read_response_last", duration = "30us"}
  read(ours, LONG)
end

function scenes.lost_response()
  fault{"lose", where = OUR_RESPONSES}
  read(ours)
end

-- The receive comes after the first RNR NAK.
function scenes.late_receive()
  send(ours)
  busy(5)
  receive(ours)
  busy(25)
  finish(ours)
end

function scenes.no_receive()
  send(ours)
  busy(30)
end

local function damage(kind)
  fault{kind, where = OUR_REQUESTS}
  write(ours)
  write(ours)
  busy(5)
  finish(ours)
end
function scenes.bad_icrc() damage("icrc") end
function scenes.bad_vcrc() damage("vcrc") end

function scenes.retrain()
  fault{"retrain", where = OUR_REQUESTS}
  write(ours)
end

local function fill_with_credit_withheld(writes, requester)
  fault{"credits", where = "lrh.vl == 1", duration = "1ms"}
  for _ = 1, writes do write(requester, 4096) end
  busy(20)
  sleep("270us") -- Until the next flow control packets
end
function scenes.some_credit_used() fill_with_credit_withheld(2, ours) end
function scenes.credit_used_up() fill_with_credit_withheld(4, ours) end
function scenes.credit_used_up_backwards()
  fill_with_credit_withheld(4, {a = ours.b, here = ours.there, there = ours.here, open = 0})
end

function scenes.silent_vl()
  fault{"lose", on = "link", where = "dir == 1 and link.vl == 2", count = "all"}
  sleep("310us")
end

-- The silence before it makes sure that an earlier interval of byte-rate has ended.
local function burst(count, size, mtu)
  local c = connect{depth = count, mtu = mtu, sl = 2}
  sleep("110us")
  for _ = 1, count do write(c, size) end
  finish(c)
end
function scenes.small_packets() burst(1100, 0) end
function scenes.large_packets() burst(24, 4096, 4096) end

local function write_text(text)
  ep_post_rdma_write{ours.a, ours.here, ours.there, data = text}
  busy(3)
end
function scenes.almost_poison() write_text("\xde\xad\xbe\xef\xde\xad\xbe\xee") end
function scenes.poison() write_text("header \xde\xad\xbe\xef\xde\xad\xbe\xef") end

function scenes.writes_near_page()
  inject_write(2, 0x7f0000002000)
  inject_write(3, 0x7f0000001000)
end
function scenes.write_into_page() inject_write(2, 0x7f0000001ff8) end

-- A subnet manager asks four ports at once, and gives each the LID that it has, or a first one.
function scenes.sweep()
  local lids = {11, 12, 13, 0}
  for port in ipairs(lids) do port_info(GET, port, behind(port, 0)) end
  for port = #lids, 1, -1 do port_info(RESPONSE, port, behind(port, lids[port])) end
  for port in ipairs(lids) do
    port_info(SET, 10 + port, behind(port, 10 + port))
    port_info(RESPONSE, 10 + port, behind(port, 10 + port))
  end
  port_info(SET, 20, by_lid(11, 11))
  port_info(RESPONSE, 20)
end

function scenes.new_lid_by_path() port_info(SET, 30, behind(2, 13)) end
function scenes.new_lid_by_lid() port_info(SET, 30, by_lid(12, 22)) end
function scenes.bad_status() port_info(RESPONSE, 30, {["mad.status"] = 0x801c}) end

-- Of two open Gets, only the first is answered. Their IDs differ in the upper half.
function scenes.lost_mad()
  port_info(GET, 30)
  port_info(GET, 30 + (1 << 32))
  port_info(RESPONSE, 30)
end

function scenes.pause() sleep("1ms") end

busy(90)
for _, name in ipairs(arg) do
  assert(scenes[name], "there is no scene " .. name)()
end
busy(50)
for _, c in ipairs(healthy) do finish(c) end
