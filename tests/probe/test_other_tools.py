"""The IP package in tools other than the build's own. tools/check-ip runs this."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "cli"))
from probes import install, run, run_example, transfers  # noqa: E402
from support import decode  # noqa: E402

FORMS = pytest.mark.parametrize("form", [[], ["--small"]], ids=["full", "small"])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = install(tmp_path_factory.mktemp("install"))
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['OTHER_TOOLS']}:{os.environ['PATH']}"
    return prefix


class Example:
    def __init__(self, prefix, folder, form):
        self.printed = run_example(folder, prefix / "share/doc/ibscope/examples/axi_probe")
        self.is_small = bool(form)
        flags = "--replay", "waves.vcd", "-o", "bus_probe.sv", *form
        run("ibscope", "probe", "generate", "bus.toml", *flags)
        if form:
            Path("late-read.trigger").write_text("ar.addr == 0x80000890 then r")

    def check(self, trace):
        assert transfers(trace, self.printed[0][0]) == self.printed
        run("ibscope", "record", "--probe", "bus.toml", "--replay", "waves.vcd", "--trigger", "late-read.trigger", "-o", "waves.pcapng")
        fired = [decode(one, "frame.time_relative", where="trigger") for one in (trace, "waves.pcapng")]
        assert fired[0] == fired[1] != []


@pytest.fixture
def example(prefix, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    return Example(prefix, tmp_path, form)


@FORMS
def test_slang_and_verilator_find_nothing(prefix, example):
    files = "-F", prefix / "share/ibscope/rtl/ibscope.f", "bus_probe.sv"
    run("slang", "--top", "bus_probe", *files)
    run("verilator", "--lint-only", "-Wall", "--top", "bus_probe", *files)


@FORMS
def test_the_newest_verilator_from_random_values(prefix, example):
    small = f"-DSMALL={int(example.is_small)}"
    verilator = f"-Dverilator_ROOT={Path(os.environ['OTHER_TOOLS'].split(':')[0]).parent}"
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", small, verilator)
    run("cmake", "--build", "build")
    for seed in range(1, 21):
        random = "+verilator+rand+reset+2", f"+verilator+seed+{seed}"
        run("build/axi_probe", "late-read.trigger", "out.pcapng", *random)
        example.check("out.pcapng")


@FORMS
@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
def test_cocotb(example, simulator):
    run("python3", "run_cocotb.py", simulator, "late-read.trigger", "out.pcapng")
    example.check("out.pcapng")
