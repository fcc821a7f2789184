"""Runs Lua in the shell for the tests."""

import json
import textwrap

from support import ROOT, ibscope

EXAMPLES = ROOT / "examples/shell"

# transfer() moves patterns in all three ways and checks them.
TRANSFER = """
local function transfer(a, b, size)
  local here, there = lmr_create(a, size), lmr_create(b, size)
  lmr_fill(here, 1)
  ep_post_rdma_write(a, here, there)
  complete(a)
  lmr_check(there, 1)
  lmr_fill(here, 2)
  ep_post_recv(b, there)
  ep_post_send(a, here)
  complete(a)
  complete(b)
  lmr_check(there, 2)
  lmr_fill(there, 3)
  ep_post_rdma_read(a, here, there)
  complete(a)
  lmr_check(here, 3)
  print("the data is right")
end
"""


def saved(folder, text):
    path = folder / "test.lua"
    path.write_text(TRANSFER + textwrap.dedent(text))
    return path


def shell(folder, text, *flags, status=0):
    return ibscope("shell", *flags, saved(folder, text), status=status, cwd=folder)


def recorded(folder, text, *flags, status=0):
    """The trace, the summary, and what the script printed."""
    trace = folder / "out.pcapng"
    arguments = ["--script", saved(folder, text), "--json", "-o", trace, *flags]
    result = ibscope("record", *arguments, status=status)
    return trace, json.loads(result.stdout), result.stderr
