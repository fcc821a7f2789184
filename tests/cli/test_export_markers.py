"""A copy remembers which comments are ours."""

import subprocess

from support import decode, ibscope, objects


def test_a_marker_is_replaced_in_an_export_too(tmp_path):
    made, theirs, copy = (tmp_path / f"{name}.pcapng" for name in "abc")
    ibscope("generate", "--count", 2, "-o", made)
    subprocess.run(["editcap", "-a", "1:theirs", made, theirs], check=True)
    ibscope("mark", theirs, 1, "old")
    ibscope("comment", theirs, "old")
    ibscope("export", theirs, "-o", copy)
    ibscope("mark", copy, 1, "new")
    ibscope("comment", copy, "new")
    assert decode(copy, "frame.comment")[0] == ["theirs,new"]
    assert objects("info", copy)[0]["comment"] == "new"
