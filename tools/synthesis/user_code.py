"""python3 -m synthesis.user_code FRONT_END BUILD VERSION: prints a BusEngine's user code."""

import sys
import tomllib
from pathlib import Path

SPEC = Path(__file__).resolve().parents[2] / "spec"


def user_code(front_end: str, build: str, version: str) -> int:
    specs = {path.stem: tomllib.loads(path.read_text()) for path in SPEC.glob("*.toml")}
    front_ends = [spec["front_end"] for spec in specs.values() if "front_end" in spec]
    builds = specs["controller"]["enums"]["engine_build"]
    values = dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True))
    values["protocol"] = next(one["protocol"] for one in front_ends if one["name"] == front_end)
    values["build"] = list(builds["values"]).index(build)

    code = shift = 0
    for field in specs["controller"]["structs"]["user_code"]["fields"]:
        bits = field.get("bits", builds["bits"])
        if values[field["name"]] >> bits:
            raise SystemExit(f"the user code has {bits} bits for '{field['name']}' of {version}")
        code |= values[field["name"]] << shift
        shift += bits
    return code


if __name__ == "__main__":
    print(user_code(*sys.argv[1:]))
