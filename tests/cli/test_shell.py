"""The shell's calls, its errors and its prompt."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from scripts import EXAMPLES, saved, shell
from support import PROGRAM, ROOT, decode, ibscope, wait_until

SAYS = {
    "atomics": "the counter is 50",
    "datagrams": "one datagram of two",
    "lane_loss": "at 1X",
    "load": "send, incast: 2 nodes",
    "noisy_link": "packets were damaged",
    "ping_pong": "100 round trips",
    "priorities": "VL 0 took",
    "protection": "were checked",
    "receiver_not_ready": "DAT_DTO_ERR_RECEIVER_NOT_READY",
    "refusals": "nobody answered",
    "ring": "is closed",
    "transfer": "sent, wrote and read on model",
}
NEED_THE_RTL = {"catch_a_nak", "starvation"}  # test_record_script.py runs them


def test_every_example_has_a_test():
    assert {path.stem for path in EXAMPLES.iterdir()} == set(SAYS) | NEED_THE_RTL


@pytest.mark.parametrize("name", SAYS)
def test_example(name):
    assert SAYS[name] in ibscope("shell", EXAMPLES / f"{name}.lua").stdout


def test_the_reference_is_the_programs_own():
    assert (
        ibscope("shell", "--reference").stdout
        == (ROOT / "docs/reference/shell-calls.md").read_text()
    )


MISTAKES = [
    ("ep_post_send{a, sise=1}", "no parameter 'sise'; did you mean 'size'", "INVALID_PARAMETER"),
    ("ep_post_send{a, size='big'}", "size: ", "INVALID_PARAMETER"),
    ("ep_post_send{a, size=-1}", "size: -1 is not from 0", "INVALID_PARAMETER"),
    ("ep_post_send{a, size=1.5}", "1.5 is no whole number", "INVALID_PARAMETER"),
    ("ep_post_send{a, ep=a}", "given twice", "INVALID_PARAMETER"),
    ("ep_post_send{a, here, offset=90, size=11}", "has 100 bytes", "LENGTH_ERROR"),
    ("ep_post_send(a, there)", "is in pz2, and ep1 in pz1", "PROTECTION_VIOLATION"),
    ("ep_post_send(here)", "lmr1 is no ep", "INVALID_HANDLE"),
    ("ep_post_send('nobody')", "no handle 'nobody'", "INVALID_HANDLE"),
    ("ep_post_send(7)", "7 is no handle", "INVALID_HANDLE"),
    ("ep_post_send(a, freed)", "lmr3 is stale", "INVALID_HANDLE"),
    ("ep_post_send(idle)", "is unconnected, not connected", "INVALID_STATE"),
    ("ep_post_send{a, to=b}", "it has no lid", "INVALID_PARAMETER"),
    ("ep_post_send{datagram, size=1}", "needs 'to'", "INVALID_PARAMETER"),
    ("ep_post_recv(a, locked)", "may not be written", "PRIVILEGES_VIOLATION"),
    ("ep_post_rdma_read(a)", "remote: it is missing", "INVALID_PARAMETER"),
    ("ep_post_rdma_read{a, remote=rmr_create(b)}", "has no address", "INVALID_PARAMETER"),
    ("ep_post_rdma_read{a, remote={address=0, key=1<<32}}", "remote.key: ", "INVALID_PARAMETER"),
    ("ep_post_send{datagram, to={lid=2, qp=1<<24, key=0}}", "to.qp: ", "INVALID_PARAMETER"),
    ("ep_connect(idle, {address='2', port=65537})", "to.port: ", "INVALID_PARAMETER"),
    ("ep_post_send{a, size=math.huge}", "inf is no whole number", "INVALID_PARAMETER"),
    ("ep_dup_connect(idle, idle)", "is unconnected, not connected", "INVALID_STATE"),
    ("ep_post_recv(idle, here)", "has its 1 entries", "INSUFFICIENT_RESOURCES"),
    ("ep_connect(a, '2')", "is connected, not unconnected", "INVALID_STATE"),
    ("ep_connect(idle, 'node7')", "is no LID", "INVALID_ADDRESS"),
    ("ep_connect{idle, '2', data=('x'):rep(57)}", "at most 56 bytes", "INVALID_PARAMETER"),
    ("ep_disconnect(idle)", "is unconnected", "INVALID_STATE"),
    ("ep_reset(a)", "is connected", "INVALID_STATE"),
    ("ep_create{mtu=1000}", "no power of two", "INVALID_PARAMETER"),
    ("ep_create{name='ep1'}", "is taken", "INVALID_PARAMETER"),
    ("lmr_free(here)", "in use by posted work", "INVALID_STATE"),
    ("lmr_check(there)", "differs from pattern 1 at offset 0", "ABORT"),
    ("lmr_create{size='3GiB'}", "is not from 1", "INVALID_PARAMETER"),
    ("pz_free('pz1')", "in use by ep1", "INVALID_STATE"),
    ("ia_close{graceful=true}", "in use by", "INVALID_STATE"),
    ("ia_open('mlx')", "hca0, hca1", "PROVIDER_NOT_FOUND"),
    ("psp_create(b)", "port 7471 is taken", "CONN_QUAL_IN_USE"),
    ("cr_accept()", "there is no cr yet", "INVALID_HANDLE"),
    ("evd_wait(a)", "no event came", "TIMEOUT_EXPIRED"),
    ("evd_wait{a, timeout='20000s'}", "the limit is", "INVALID_PARAMETER"),
    ("complete(b)", "has 0 pieces of work", "INVALID_STATE"),
    ("fault{'lose', where='bth.pns == 1'}", "did you mean 'bth.psn'", "INVALID_PARAMETER"),
    ("fault{'icrc', on='link'}", "not for link packets", "INVALID_PARAMETER"),
    ("fault{'lose', rate=2}", "from 0 to 1", "INVALID_PARAMETER"),
    ("analyzer_arm{when='nack', device='model'}", "nack", "INVALID_PARAMETER"),
    ("analyzer_stop()", "not armed", "INVALID_STATE"),
    ("trace_verify()", "no trace", "INVALID_STATE"),
    ("load_test{sizes='1GiB'}", "need more than", "INSUFFICIENT_RESOURCES"),
    ("gather{value=loop}", "nest over 16", "INVALID_PARAMETER"),
    ("gather(print)", "is no value", "INVALID_PARAMETER"),
]
SET_UP = """
a, b = pair()
here, there, freed = lmr_create(a, 100), lmr_create(b), lmr_create(a)
lmr_free(freed)
locked = lmr_create{a, local_write=false, remote_write=false}
idle, datagram = ep_create{a, depth=1}, ep_create{a, type="ud"}
_ = ep_post_recv(idle, here), psp_create(b)
loop = {}; loop[1] = loop
"""


def test_a_mistake_gives_call_cause_and_status_and_the_shell_goes_on():
    lines = [line for line, _, _ in MISTAKES]
    lines.append("ep_post_recv(b, there); ep_post_send(a, here); print(complete(b).size)")
    result = ibscope("shell", input=SET_UP + "\n".join(lines), status=1)
    messages = re.findall(r"ibscope: stdin:\d+: (.*?\(DAT_\w+\))$", result.stderr, re.S | re.M)
    assert len(messages) == len(MISTAKES), result.stderr
    for (line, cause, status), message in zip(MISTAKES, messages, strict=True):
        assert message.startswith(re.match(r"\w+", line)[0] + ": "), message
        assert cause in message and message.endswith(f"(DAT_{status})"), message
    assert result.stdout == "100\n"


def test_piped_input_is_told_by_its_lines():
    text = "function f()\n error('inside')\nend\n\nf()\nif true then\n x = = 1\nerror('last')"
    errors = ibscope("shell", input=text, status=1).stderr.splitlines()
    assert [line.split(":")[2] for line in errors] == ["2", "7", "8"]


def test_what_a_line_prints():
    result = ibscope("shell", input="handels\nsleep\n-math.huge, 0.5\nhelp ep_free")
    assert result.stdout.startswith("nil\n-inf, 0.5\nep_free")


def test_a_buffer_that_is_made_has_room(tmp_path):
    text = """
        a, b = pair(); there = ep_post_recv{b, size=5000, offset=100}
        ep_post_send{a, data=("x"):rep(5000)}; complete(b)
        assert(lmr_read{there, offset=100} == ("x"):rep(5000))
        """
    shell(tmp_path, text)


@pytest.mark.parametrize("call", ["pair", "load_test"])
def test_a_call_that_fails_half_way_leaves_only_adapters(tmp_path, call):
    text = f"""
        fault{{"lose", skip=1, count="all"}}
        assert(not pcall({call}, {{timeout="1ms"}}))
        for _, left in ipairs(handles(false)) do assert(left.sort == "ia", left.name) end
        faults_clear(); a, b = pair(); transfer(a, b, 100)
        """
    shell(tmp_path, text)


def test_a_connection_is_duplicated_and_handed_off(tmp_path):
    shell(
        tmp_path,
        """
        local server, client = ia_open(), ia_open()
        local front, back = psp_create(server, 1), psp_create(server, 2)
        local first, second = ep_create(client), ep_create(client)
        ep_connect(first, front); evd_wait(front); cr_accept{ep=ep_create(server)}
        evd_wait(first, "established")
        ep_dup_connect{second, first, data="again"}; evd_wait(front)
        assert(select(2, pcall(cr_handoff, {port=3})):find("no service point on port 3"))
        cr_handoff{port=2}
        assert(evd_wait(back, "request").data == "again")
        local answering = cr_accept{ep=ep_create(server)}
        evd_wait(second, "established"); evd_wait(answering, "established")
        transfer(second, answering, 100)
        """,
    )


@pytest.mark.parametrize(
    "step", ["pair()", "psp_create_any()", "for _ = 1, 5 do ep_post_recv(ep_create()) end"]
)
def test_time_grows_no_faster_than_the_handles(tmp_path, step):
    def seconds(count):
        before = os.times()
        shell(tmp_path, f"for _ = 1, {count} do {step} end")
        return sum(os.times()[2:4]) - sum(before[2:4])

    assert seconds(8000) < 24 * max(seconds(1000), 0.05)


def test_an_exit_in_a_coroutine_ends_the_script(tmp_path):
    text = "coroutine.resume(coroutine.create(os.exit), 7); print('went on')"
    assert shell(tmp_path, text, status=7).stdout == ""


def test_objects_and_their_states(tmp_path):
    shell(
        tmp_path,
        """
        local server, client = dat_ia_open{name="server"}, ia_open()
        assert(server == "server" and ia_query(client).adapter == ia_list()[2])
        local evd = evd_create{server, length=2}
        evd_post_se(evd, 5); evd_post_se(evd, 6)
        assert(select(2, pcall(evd_post_se, evd)):find("DAT_QUEUE_FULL"))
        assert(evd_dequeue(evd).cookie == 5 and evd_query(evd).events == 1)
        evd_resize(evd, 10); evd_dequeue(evd)
        assert(evd_dequeue(evd) == nil)

        local kept, asking = ep_create{server, recv_evd=evd}, ep_create(client)
        local rsp = rsp_create{kept, port=9}
        assert(ep_get_status(kept) == "reserved")
        ep_modify{asking, mtu=256}
        ep_connect{asking, rsp, data="a\\0b"}
        assert(ep_get_status(asking) == "active_connection_pending")
        assert(cr_query(evd_wait(rsp).cr).data == "a\\0b")
        sleep "2s"  -- Longer than the request is repeated, were it not acknowledged
        assert(cr_accept() == kept)
        repeat until evd_dequeue(asking)
        evd_wait(kept, "established")

        ep_post_recv{kept, cookie=77}
        ep_disconnect(asking)
        local flushed = evd_wait(evd)
        assert(flushed.status == "DAT_DTO_ERR_FLUSHED" and flushed.cookie == 77)
        assert(ep_get_status(kept) == "disconnected")
        rsp_free(rsp); ep_free(kept); evd_free(evd); lmr_free(); pz_free("pz1")
        ia_close{server, graceful=true}
        ia_close(client)
        assert(#handles{print=false} == 0)
        """,
    )


def test_status_arguments_and_places(tmp_path):
    script = tmp_path / "s.lua"
    script.write_text("print(arg[1], ...)\nassert(arg[2] == nil, 'too many')\nos.exit(arg[1])")
    assert ibscope("shell", script, "7", status=7).stdout == "7\t7\n"
    assert "s.lua:2: too many" in ibscope("shell", script, "0", "--seed", status=1).stderr
    script.write_text("print('ran')\nif")
    result = ibscope("shell", script, status=2)
    assert "s.lua:2:" in result.stderr and not result.stdout
    script.write_text("ep_craete()")
    assert "did you mean 'ep_create'" in ibscope("shell", script, status=1).stderr
    script.write_text("error('\\27[2J')")
    assert "\\x1b[2J" in ibscope("shell", script, status=1).stderr
    assert "none.lua" in ibscope("shell", tmp_path / "none.lua", status=2).stderr
    assert "--rate" in ibscope("shell", "--backend=verbs", "--rate=qdr", status=2).stderr


@pytest.mark.skipif(os.path.exists("/dev/infiniband"), reason="this machine has an adapter")
@pytest.mark.parametrize("backend", ["verbs", "dat"])
def test_a_backend_without_adapters(backend):
    result = ibscope("shell", "--backend", backend, input="", status=3)
    assert "tools/vm --roce" in result.stderr


def test_rdma_stacks_are_not_loaded_at_the_start():
    libraries = subprocess.check_output(["ldd", PROGRAM], text=True)
    assert "libc.so" in libraries
    assert not re.search(r"lib(ibverbs|rdmacm|dat2|mpi)\b", libraries)


@pytest.mark.parametrize("backend, library", [("verbs", "libibverbs"), ("dat", "libdat2")])
def test_a_stack_is_loaded_from_beside_the_program(tmp_path, backend, library):
    (tmp_path / "bin").mkdir()
    command = [shutil.copy(PROGRAM, tmp_path / "bin"), "shell", "--backend", backend]

    def run():
        environment = {**os.environ, "LD_DEBUG": "files"}
        return subprocess.run(command, input="", capture_output=True, text=True, env=environment)

    without = run()
    assert without.returncode == 3 and f"file={library}" not in without.stderr
    assert re.search(rf"cannot load {backend}: .*/{backend}.so: .*; install lib", without.stderr)
    shutil.copytree(Path(PROGRAM).parents[1] / "lib/ibscope", tmp_path / "lib/ibscope")
    moved = run().stderr
    assert f"file={library}" in moved and "cannot load" not in moved


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_as_editors_save_it(tmp_path, encoding):
    text = "#!/usr/bin/env -S ibscope shell\n" + (EXAMPLES / "atomics.lua").read_text()
    (tmp_path / "s.lua").write_text(text, encoding=encoding, newline="\r\n")
    assert SAYS["atomics"] in ibscope("shell", tmp_path / "s.lua").stdout


def test_an_interrupt_ends_a_script_that_catches_errors(tmp_path):
    script = saved(tmp_path, "print('in'); while true do pcall(sleep, '600s') end")
    with subprocess.Popen([PROGRAM, "shell", script], stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.send_signal(signal.SIGINT)
        assert running.wait(30) == 1


def killed_when_it_prints(*arguments):
    """Returns once all of the command's processes have ended, since they share its output."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([PROGRAM, *arguments], **pipes) as running:
        assert running.stdout.readline() == b"in\n"
        running.kill()
        running.communicate(timeout=30)


def test_the_analyzer_saves_its_trace_if_the_shell_is_killed(tmp_path):
    out = tmp_path / "out.pcapng"
    text = f"""
        analyzer_arm{{device="model", output="{out}"}}
        a, b = pair(); ep_post_rdma_write(a, lmr_create(a, "1MiB"), lmr_create(b, "1MiB"))
        complete(a); print("in"); while true do end
        """
    killed_when_it_prints("shell", saved(tmp_path, text))
    assert len(decode(out, "bth.psn", where="rc.rdma_write_middle")) > 200


def test_a_script_ends_if_its_recorder_is_killed(tmp_path):
    script = saved(tmp_path, "print('in'); while true do end")
    killed_when_it_prints("record", "--device=model", "--script", script, "-o", tmp_path / "out")


def test_a_trace_that_a_script_has_read_can_be_recorded_again(tmp_path):
    text = """
        for size = 1, 2 do
          analyzer_arm{device="model", output="out.pcapng"}
          for _ = 1, size do pair() end
          analyzer_stop()
          assert(#trace_decode{where="mad"} == 3 * size)
        end
        """
    shell(tmp_path, text)


TERMINAL = {"TERM": "xterm", "LANG": "C.UTF-8"}


class Terminal:
    def __init__(self, home, wrapper=()):
        self.pid, self.keys = pty.fork()
        if self.pid == 0:
            command = [*wrapper, PROGRAM, "shell"]
            os.execvpe(command[0], command, {"HOME": str(home), **TERMINAL})
        self.type("", "> ")

    def type(self, keys, awaited):
        """Waits for a pattern, and then for the prompt, before which keys would be lost."""
        os.write(self.keys, keys.encode())
        raw, seen, deadline = b"", "", time.monotonic() + 30
        while not re.search(awaited, seen, re.S):
            assert select.select([self.keys], [], [], max(0, deadline - time.monotonic()))[0], seen
            raw += os.read(self.keys, 4096)
            seen = raw.decode(errors="replace")  # A read, or Ctrl-C, may cut a character
        return seen

    def await_editor(self):
        """libedit prints the prompt before it takes the terminal, which would swallow a Ctrl-D."""
        wait_until(lambda: not termios.tcgetattr(self.keys)[3] & termios.ICANON)

    def leave(self):
        self.await_editor()
        os.write(self.keys, b"\x04")
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def test_an_interrupt_at_the_prompt_leaves_the_analyzer_armed(tmp_path):
    terminal = Terminal(tmp_path)
    terminal.type("analyzer_arm{device='model'}\r", r"\n> ")
    terminal.type("print(6 * 7) while true do end\r", "42")
    terminal.type("\x03", r"interrupted.*> ")
    assert "\n3\r" in terminal.type("pair() and analyzer_stop().packets\r", r"\n\d+\r.*> ")
    assert terminal.leave() == 0


def test_an_interrupt_ends_the_wait_for_an_analyzer_that_cannot_start(tmp_path):
    os.mkfifo(tmp_path / "silent")
    terminal = Terminal(tmp_path)
    terminal.type(f"print(6 * 7) analyzer_arm{{trigger='{tmp_path}/silent'}}\r", r"\n42")
    with open(tmp_path / "silent", "w"):
        terminal.type("\x03", r"interrupted.*> ")
    assert terminal.leave() == 0


def test_an_interrupt_right_after_a_key_is_not_missed(tmp_path):
    terminal = Terminal(tmp_path)
    for _ in range(100):
        terminal.type("é" * 40, "é")
        terminal.type("\x03", r"\n> ")
    terminal.type("#'é'\r", r"\n2\r.*> ")
    assert terminal.leave() == 0


def test_an_interrupt_that_discards_a_key_just_seen_is_not_missed(tmp_path):
    calls = tmp_path / "calls"
    strace = ["strace", "-o", calls, "-I", "never", "-E", "LSAN_OPTIONS=detect_leaks=0"]
    if subprocess.run([*strace, "true"]).returncode != 0:
        pytest.skip("processes cannot be traced here")
    terminal = Terminal(tmp_path, [*strace, "-e", "inject=ppoll:delay_exit=300000"])
    terminal.await_editor()
    terminal.type("x", "")
    # The poll has seen the key, and strace now holds the shell back from reading it.
    wait_until(lambda: re.search(r"ppoll.* = 1 .*DELAYED", calls.read_text()))
    terminal.type("\x03", r"\n> ")
    assert terminal.leave() == 0


def test_the_prompt_edits_completes_remembers_and_goes_on(tmp_path):
    terminal = Terminal(tmp_path)
    terminal.type("a, b = pair()\r", r"\n> ")
    terminal.type("ep_get_st\t(a)\r", r'"connected".*> ')
    terminal.type("lmr_query(lmr_create{si\t77})\r", r"size = 77.*> ")
    terminal.type("handles\r", r"lmr1 +lmr +ia2.*> ")
    terminal.type("help(evd_wait)\r", r"timeout +How long to wait. Default: 5s.*> ")
    terminal.type("ep_free(b); ep_free(b)\r", r"stale.*> ")
    terminal.type("for i = 1, 2 do\r", ">> ")
    terminal.type("print(i * 111) end\r", r"222.*> ")
    terminal.type("print(6 * 7) while true do end\r", "42")
    terminal.type("\x03", r"interrupted.*> ")
    terminal.type("half a line", "line")
    terminal.type("\x03", r"\n> ")
    terminal.type("000 + 234\x011\r", r"1234.*> ")
    assert terminal.leave() == 0
    terminal = Terminal(tmp_path)
    terminal.type("\x1b[A\r", r"1234.*> ")
    assert terminal.leave() == 0
