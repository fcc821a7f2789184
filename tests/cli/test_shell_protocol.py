"""What the model's adapters put on the link."""

from itertools import pairwise

import pytest
from scripts import recorded, shell
from support import decode, faults, level, report, tshark


def on_model(folder, text, *flags):
    return recorded(folder, text, "--device", "model", *flags)[0]


def messages(trace):
    return [row for row in level(trace, "transport") if row["detail"].startswith("rc")]


def test_tshark_finds_the_handshake_that_the_packets_follow(tmp_path):
    trace = on_model(tmp_path, "a, b = pair{mtu=512, sl=5, psn=0xfffffe}; transfer(a, b, 1300)")
    fields = ["cm.req.localqpn", "cm.req.startpsn", "cm.req.pppmtu", "cm.req.prim_sl"]
    [request] = tshark(trace, *[f"infiniband.{name}" for name in fields], where="infiniband.cm.req")
    [[target]] = tshark(trace, "infiniband.cm.rep.localqpn", where="infiniband.cm.rep")
    source, psn, mtu_code, sl = (int(value, 0) for value in request)
    assert (psn, mtu_code, sl) == (0xFFFFFE, 2, 5)
    fields = ["bth.opcode", "bth.destqp", "bth.psn", "lrh.vl"]
    packets = tshark(
        trace, *[f"infiniband.{n}" for n in fields], where="infiniband.bth.opcode < 32"
    )
    target = int(target, 0)
    assert [tuple(int(value, 0) for value in packet) for packet in packets] == [
        (opcode, target if opcode < 13 else source, (psn + step) % 2**24, 1)
        for opcode, step in zip(
            [6, 7, 8, 17, 0, 1, 2, 17, 12, 13, 14, 15],
            [0, 1, 2, 2, 3, 4, 5, 5, 6, 6, 7, 8],
            strict=True,
        )
    ]
    assert not tshark(trace, "frame.number", where="_ws.malformed")
    assert not faults(trace)


def test_acks_are_coalesced(tmp_path):
    trace = on_model(
        tmp_path,
        """
        a, b = pair(); there = lmr_create(b)
        for _ = 1, 100 do ep_post_rdma_write{a, remote=there, size=8} end
        complete(a, 100)
        """,
    )
    assert 1 < len(decode(trace, "bth.psn", where="ack")) < 30
    assert [row["status"] for row in messages(trace)] == ["ok"] * 100


def test_retries_are_a_time_out_apart_and_end(tmp_path):
    trace = on_model(
        tmp_path,
        """
        a, b = pair{retries=3, ack_timeout="100us"}; ep_post_recv(b)
        fault{"lose", where="ack", count="all"}
        ep_post_send{a, size=1}; ep_post_recv(a)
        assert(select(2, pcall(complete, a)):find("DAT_DTO_ERR_TRANSPORT"))
        assert(select(2, pcall(complete, a)):find("DAT_DTO_ERR_FLUSHED"))
        evd_wait(a, "broken")
        """,
    )
    times = [float(t) for [t] in decode(trace, "frame.time_relative", where="rc.send_only")]
    assert [b - a for a, b in pairwise(times)] == pytest.approx([131.072e-6] * 3, abs=3e-7)


@pytest.mark.parametrize(("pairs", "timeout"), [(1, "8us"), (300, "4ms")])
def test_only_a_packet_that_asks_for_an_answer_times_out(tmp_path, pairs, timeout):
    """Here the 16 packets up to one that asks take longer than the time-out."""
    shell(
        tmp_path,
        f"""
        local ends = {{}}
        for i = 1, {pairs} do ends[i] = {{pair{{ack_timeout="{timeout}", retries=0}}}} end
        for _, pair in ipairs(ends) do
          ep_post_rdma_write{{pair[1], remote=lmr_create(pair[2], "20KiB"), size="20KiB"}}
        end
        for _, pair in ipairs(ends) do complete(pair[1]) end
        """,
    )


@pytest.mark.parametrize(("post", "most"), [("write", 64), ("read", 16)])
def test_only_so_much_is_unanswered(tmp_path, post, most):
    text = f"""
        a, b = pair(); there = lmr_create(b); sleep "10us"
        fault{{"lose", where="dir == 1", count="all"}}; fault{{"lose", where="dir == 0", rate=0}}
        for _ = 1, 100 do ep_post_rdma_{post}{{a, remote=there, size=8}} end
        sleep "1ms"; print(faults()[2].matched)
        """
    assert shell(tmp_path, text).stdout == f"{most}\n"


def test_withheld_credits_do_not_breed_flow_control_packets(tmp_path):
    text = """
        fault{"credits", on="link", count="all", duration="100us"}; sleep "2ms"
        assert(faults()[1].struck < 1000, faults()[1].struck)
        """
    shell(tmp_path, text)


def test_rnr_waits_as_long_as_the_nak_says(tmp_path):
    trace = on_model(
        tmp_path,
        """
        a, b = pair{rnr_retries=2, rnr_timer=13}; ep_post_send{a, size=1}
        assert(select(2, pcall(complete, a)):find("DAT_DTO_ERR_RECEIVER_NOT_READY"))
        """,
    )
    naks = decode(trace, "frame.time_relative", "aeth.syndrome.timer", where="rnr")
    assert [code for _, code in naks] == ["13"] * 3
    assert float(naks[1][0]) - float(naks[0][0]) == pytest.approx(960e-6, abs=2e-6)


@pytest.mark.parametrize("message", range(0x10, 0x17))
def test_a_lost_cm_message_is_made_good(tmp_path, message):
    result = shell(
        tmp_path,
        f"""
        fault{{"lose", where="mad.attributeid == {message}"}}
        server, ep = psp_create(ia_open()), ep_create(ia_open())
        ep_connect(ep); evd_wait(server); cr_reject(); evd_wait(ep, "peer_rejected")
        ep_reset(ep); ep_connect(ep); evd_wait(server); sleep "2s"; cr_reject()
        evd_wait(ep, "peer_rejected")
        a, b = pair(); transfer(a, b, 100)
        ep_disconnect(a); evd_wait(a, "disconnected"); evd_wait(b, "disconnected")
        assert(faults()[1].struck == 1)
        """,
    )
    assert "right" in result.stdout


def test_what_the_responder_refuses(tmp_path):
    shell(
        tmp_path,
        """
        local function ends_with(status, post)
          local a, b = pair()
          post(a, b)
          local why = select(2, pcall(complete, a))
          assert(why:find(status), why)
          return b
        end
        ends_with("REMOTE_ACCESS", function(a, b)  -- Of another zone
          ep_post_rdma_write{a, remote=lmr_create(pz_create(b))}
        end)
        ends_with("REMOTE_ACCESS", function(a, b)
          ep_post_fetch_add{a, remote=lmr_create{b, remote_write=false}}
        end)
        ends_with("REMOTE_ACCESS", function(a, b)
          ep_post_rdma_read{a, remote=lmr_create(b), remote_offset=-1, size=2}
        end)
        ends_with("REMOTE_RESPONDER", function(a, b)
          ep_post_fetch_add{a, remote=lmr_create(b), remote_offset=4}
        end)
        for _, post in ipairs{ep_post_rdma_write, ep_post_rdma_read} do
          ends_with("REMOTE_ACCESS", function(a, b)
            local there = lmr_create(b, "1MiB")
            post(a, lmr_create(a, "1MiB"), there); sleep "100us"; lmr_free(there)
          end)
        end
        local b = ends_with("REMOTE_RESPONDER", function(a, b)
          ep_post_recv{b, size=1500}; ep_post_send{a, size=1501}
        end)
        assert(select(2, pcall(complete, b)):find("LOCAL_LENGTH"))
        """,
    )


def test_a_message_that_arrived_is_acknowledged_though_its_endpoint_is_freed(tmp_path):
    text = "a, b = pair(); ep_post_recv(b); ep_post_send(a); complete(b); ep_free(b); complete(a)"
    assert not faults(on_model(tmp_path, text))


def test_high_priority_leaves_what_its_limit_says(tmp_path):
    trace = on_model(
        tmp_path,
        """
        link_arbitration{low={64}, high={0, 64}, high_limit=1}
        slow, slow_peer = pair{sl=0}; fast, fast_peer = pair{sl=1}
        ep_post_rdma_write(slow, lmr_create(slow, "8KiB"), lmr_create(slow_peer, "8KiB"))
        ep_post_rdma_write(fast, lmr_create(fast, "32KiB"), lmr_create(fast_peer, "32KiB"))
        complete(slow); complete(fast)
        """,
    )
    lanes = "".join(vl for [vl] in decode(trace, "lrh.vl", where="dir == 0 and bth.opcode < 32"))
    assert lanes == "11110" * 8
    assert all(lane["overruns"] == 0 for lane in report("credits", trace)["lanes"])


MIXED_WORK = """
local a, b = pair{mtu=256, psn=0xffff00, ack_timeout="200us"}
for _, kind in ipairs{"lose", "repeat", "delay", "icrc", "bit", "ebp"} do fault{kind, rate=0.01} end
fault{"lose", on="link", rate=0.1}; fault{"credits", rate=0.002}; fault{"retrain", rate=0.001}
fault{"lane", rate=0.001, duration="50us"}
local counter, added = lmr_create(b, 8), 0
for round = 1, 40 do
  local checks, receives = {}, 0
  for i = 1, 20 do
    local size, seed, kind = math.random(1, 3000), 100 * round + i, math.random(4)
    local here, there = lmr_create(a, math.max(size, 8)), lmr_create(b, size)
    lmr_fill(kind == 3 and there or here, seed)
    if kind == 1 then
      ep_post_recv(b, there); ep_post_send(a, here, size); receives = receives + 1
    end
    if kind == 2 then ep_post_rdma_write(a, here, there, size) end
    if kind == 3 then ep_post_rdma_read(a, here, there, size) end
    if kind == 4 then ep_post_fetch_add(a, here, counter) end
    checks[i] = function(done)
      if kind == 4 then assert(done.original == added); added = added + 1
      else lmr_check(kind == 3 and here or there, seed, size) end
    end
  end
  for _, check in ipairs(checks) do check(complete(a)) end
  if receives > 0 then complete(b, receives) end
end
assert(string.unpack("i8", lmr_read(counter)) == added)
for _, each in ipairs(faults()) do io.write(each.struck, " ") end
"""


@pytest.mark.parametrize("seed", range(1, 21))
def test_mixed_work_is_done_once_and_in_order_under_all_faults(tmp_path, seed):
    struck = shell(tmp_path, MIXED_WORK, "--seed", seed).stdout.split()
    assert all(int(count) > 10 for count in struck[:7])


def test_a_seed_gives_the_same_run(tmp_path):
    text = "fault{'lose', rate=0.1}; a, b = pair(); transfer(a, b, '32KiB')"
    runs = [on_model(tmp_path, text, "--seed", seed).read_bytes() for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_faults_strike_by_count(tmp_path):
    trace = on_model(
        tmp_path,
        """
        a, b = pair{type="ud", psn=0}
        fault{"vcrc", where="ud.send_only", skip=2, every=3, count=2}
        for _ = 1, 20 do ep_post_send{a, to=b, size=1} end
        """,
    )
    assert decode(trace, "bth.psn", where="error") == [["4"], ["7"]]


@pytest.mark.parametrize("operation", ["send", "write", "read"])
@pytest.mark.parametrize(
    ("flags", "link"), [([], 1e9), (["--rate=qdr", "--width=1x"], 1e9), (["--rate=ddr"], 2e9)]
)
def test_a_load_fills_the_link_and_no_more(tmp_path, operation, flags, link):
    text = f"""
        row = load_test{{operation="{operation}", sizes="64KiB", count=50, print=false}}[1]
        print(row.bytes_per_second, row.verified, row.latency_ns.p50, #handles{{print=false}})
        """
    rate, verified, median, left = map(float, shell(tmp_path, text, *flags).stdout.split())
    assert 0.95 * link < rate < 1024 / 1052 * link
    assert median == pytest.approx(16 * 65536 / rate * 1e9, rel=0.02)
    assert (verified, left) == (50, 0)
