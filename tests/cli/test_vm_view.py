"""Recording through the page, from the card and from USB in tools/vm."""

import pytest
from relay import viewer_in_guest
from support import decode, ibscope, objects, tshark
from updates import own_a_board


def start(page, output, **fields):
    for name, value in {"output": output, **fields}.items():
        page.type("#step-1" if name == "when" else f"[name={name}]", value)
    page.click("#start")


@pytest.mark.parametrize("device", ["/dev/ibscope0", "usb:"])
def test_a_window_is_recorded_and_a_long_upload_is_stopped(page, device):
    own_a_board()
    ibscope("generate", "--count", 12000, "--mix", "write", "--payload", "2KiB", "-o", "in.pcapng")
    board = ["--usb"] if device == "usb:" else []
    link = "--replay", "in.pcapng", "--timing", "packed"
    with viewer_in_guest("--flash", "flash", *board, *link) as url:
        page.open(url + "#tab=record").find("#about-device", "Firmware")
        assert page.find("[name=device]").get_attribute("value").startswith(device)
        start(page, "small.pcapng", when="20 times ack", buffer="64KiB")
        page.find("#run-state", "saved in small.pcapng, with the trigger")
        page.click("#open-recording")
        page.find("#list .line[aria-selected=true]", "◆ Trigger")
        page.find("#summary[data-done=true]", f"{len(decode('small.pcapng', 'dir'))} frames")

        page.click("#tab-record")
        window = {"when": "11500 times bth", "buffer": "12MiB", "position": "99%"}
        if device == "usb:":
            start(page, "part.pcapng", **window)
            page.click("#run-cut:enabled")
        else:
            # A card's buffer is the host's memory, so saving it leaves no time for a click.
            start(page, "part.pcapng", upload="1MiB", **window)
        page.find("#run-state", "saved in part.pcapng, with the trigger")
        balance = page.find("#balance").text
        page.open("about:blank")

    twentieth = decode("in.pcapng", "bth.psn", where="ack")[19]
    assert tshark("small.pcapng", "infiniband.bth.psn", where="frame.comment") == [twentieth]
    part = objects("info", "part.pcapng")[0]
    assert part["triggered"] and part["summary"]["left_out_bytes"] > 0
    assert f"{part['packets']:,} packets saved" in balance and "on their way" not in balance
