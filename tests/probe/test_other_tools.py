"""The IP package in tools other than the build's own. tools/check-ip runs this."""

import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "cli"))
from probes import install, run, run_example, transfers  # noqa: E402
from support import objects  # noqa: E402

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
        run(
            "ibscope",
            "record",
            "--probe",
            "bus.toml",
            "--replay",
            "waves.vcd",
            "--trigger",
            "late-read.trigger",
            "-o",
            "waves.pcapng",
        )
        ours, of_waves = (objects("info", one)[0] for one in (trace, "waves.pcapng"))
        shift = ours["first_time_ns"] - of_waves["first_time_ns"]
        assert ours["trigger_time_ns"] == of_waves["trigger_time_ns"] + shift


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
    others = Path(os.environ["OTHER_TOOLS"].split(":")[0]).parent
    # The other tools bring libraries of their own, which ibscope's was not built with.
    flags = (
        small,
        f"-Dverilator_ROOT={others}/share/verilator",
        f"-DCMAKE_IGNORE_PREFIX_PATH={others}",
    )
    run(
        "cmake",
        "-G",
        "Ninja",
        "-B",
        "build",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *flags,
        env=os.environ | {"PATH": f"{prefix}/bin:/usr/bin:/bin"},
    )
    assert str(others) in Path("build/build.ninja").read_text()
    run("cmake", "--build", "build")
    for seed in range(1, 21):
        random = "+verilator+rand+reset+2", f"+verilator+seed+{seed}"
        run("build/axi_probe", "late-read.trigger", "out.pcapng", *random)
        example.check("out.pcapng")


@pytest.mark.parametrize("form", [[]], ids=["full"])
@pytest.mark.parametrize(
    "trigger",
    [
        "9 times ar within 400ns",
        "state a { on ar.len == 1 -> remember id = ar.id, goto b }\n"
        "state b { on r.id == $id and r.last == 1 -> count n\n on n >= 20 -> trigger }",
        "state a { on ar -> remember at[ar.id] = ar.addr, count n[ar.id]\n"
        " on r and $at[r.id] == 0x80000890 -> trigger }",
    ],
    ids=["window", "values", "keyed_values"],
)
def test_no_x_reaches_a_trigger_in_icarus(example, trigger):
    Path("late-read.trigger").write_text(trigger)
    run("python3", "run_cocotb.py", "icarus", "late-read.trigger", "out.pcapng")
    example.check("out.pcapng")


@FORMS
@pytest.mark.parametrize("simulator", ["verilator", "icarus"])
def test_cocotb(example, simulator):
    run("python3", "run_cocotb.py", simulator, "late-read.trigger", "out.pcapng")
    example.check("out.pcapng")
