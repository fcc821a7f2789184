"""Times the viewer in Chromium on ten million packets, beside tshark's reading them once."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import PROGRAM, ibscope
from viewer import Page, Server, until

MOST_FIRST_ROWS_S, MOST_STEP_MS, MOST_GROWTH = 1, 100, 1.5
LEAST_INDEX_FACTOR = 12
LINKS = {"InfiniBand": "infiniband", "RoCE": "ethernet"}
STEPS = 40
# From the change of the view to the frame that is painted after the page shows it.
TIMED_STEP = """
const [hash, selector, done] = arguments;
const start = performance.now();
const look = () => document.querySelector(selector)
  ? setTimeout(() => done(performance.now() - start)) : requestAnimationFrame(look);
location.hash = hash;
requestAnimationFrame(look);
"""


def heap_mib(page):
    page.browser.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
    return page.browser.execute_cdp_cmd("Runtime.getHeapUsage", {})["usedSize"] / 2**20


def own_mib(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


def measure(page, path):
    chance = random.Random(1)
    start = time.perf_counter()
    with Server(path, path.parent) as server:
        page.browser.get(server.url)
        # `find` would wait for the page to be idle, and so for the whole index.
        until(lambda: page.browser.execute_script("return !!document.querySelector('#list .line')"))
        figures = {"First rows, s": time.perf_counter() - start}
        page.find("#summary[data-done=true]")
        page.find("#count[data-done=true]")
        figures["Whole index, s"] = time.perf_counter() - start
        facts = server.get("trace", file=path.name)

        def step(view, selector):
            return page.browser.execute_async_script(
                TIMED_STEP, f"file={path.name}&{view}", selector
            )

        jumps, zooms = [], []
        for frame in chance.sample(range(1, facts["frames"]), STEPS):
            jumps.append(step(f"frame={frame}", f"[data-frame='{frame}'][aria-selected=true]"))
        for _ in range(STEPS):
            length = int(facts["duration_ns"] ** chance.uniform(0.4, 1))
            low = chance.randrange(facts["duration_ns"] - length + 1)
            span = f"{low}-{low + length}"
            zooms.append(step(f"frame={frame}&zoom={span}", f"[data-shows='{span}']"))
        for name, times in (("Jump", jumps), ("Zoom", zooms)):
            figures[f"{name}, median, ms"] = statistics.median(times)
            figures[f"{name}, slowest, ms"] = max(times)
        figures["Page's heap, MiB"] = heap_mib(page)
        figures["Page's elements"] = page.run("return document.querySelectorAll('*').length")
        figures["Program's own memory, MiB"] = own_mib(server.process)
        page.open("about:blank")
    return figures


def measure_link(link: str, folder: Path) -> list[str]:
    """Prints the figures, and gives the misses."""
    paths = [folder / "small.pcapng", folder / "large.pcapng"]
    for path, count in zip(paths, (10**4, 10**7), strict=True):
        flags = "--count", count, "--payload", "0..512", "--mtu", 256
        ibscope("generate", "-o", path, "--protocol", LINKS[link], *flags)
    os.sync()
    page = Page()
    try:
        small, large = (measure(page, path) for path in paths)
    finally:
        page.browser.quit()
    print(f"{link + ' packets':28}{'10,000':>10}{'10 M':>10}")
    for name in small:
        print(f"{name:28}{small[name]:10.2f}{large[name]:10.2f}", flush=True)
    # With a filter it dissects each frame, as Wireshark does to open a file.
    peer = {}
    for name, options in (("only reads", ["-q"]), ("dissects", ["-Y", "frame.number == 0"])):
        start = time.perf_counter()
        subprocess.run(["tshark", "-n", "-r", paths[1], *options], check=True)
        peer[name] = time.perf_counter() - start
        print(f"tshark {name} the 10 M in {peer[name]:.1f} s", flush=True)
    print(f"The whole index is {peer['dissects'] / large['Whole index, s']:.1f} times as fast")
    limits = {
        "First rows, s": MOST_FIRST_ROWS_S,
        "Whole index, s": peer["dissects"] / LEAST_INDEX_FACTOR,
        "Jump, slowest, ms": MOST_STEP_MS,
        "Zoom, slowest, ms": MOST_STEP_MS,
        "Page's heap, MiB": MOST_GROWTH * small["Page's heap, MiB"],
    }
    return [
        f"{link}, {name}: {large[name]:.2f}, over {limit:.2f}"
        for name, limit in limits.items()
        if large[name] > limit
    ]


def main(folder: Path) -> int:
    misses = [miss for link in LINKS for miss in measure_link(link, folder)]
    for miss in misses:
        print(f"MISSED: {miss}")
    return int(bool(misses))


with tempfile.TemporaryDirectory(dir=Path(PROGRAM).parents[1]) as scratch:
    sys.exit(main(Path(scratch)))
