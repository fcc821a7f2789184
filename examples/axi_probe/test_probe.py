"""A cocotb test that does what main.cpp does. run_cocotb.py starts it."""

import os
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from ibscope_cocotb import Probe


@cocotb.test()
async def record(dut: Any) -> None:
    dut.start.value = dut.rst_n.value = 0
    dut.scope_rst.value = 1
    Clock(dut.clk, 10, "ns").start()
    Clock(dut.scope_clk, 7, "ns").start()
    await ClockCycles(dut.clk, 16)
    dut.scope_rst.value = 0
    dut.rst_n.value = 1

    probe = await Probe.open(dut)
    await probe.arm(Path(os.environ["TRIGGER"]).read_text())
    await RisingEdge(dut.clk)
    dut.start.value = 1
    await RisingEdge(dut.done)
    await ClockCycles(dut.clk, 2)
    await probe.stop()
    await probe.save(os.environ["OUTPUT"])
