"""Every command and flag of release 0.1.0 is accepted, and means what it did."""

import json

import pytest

from tests.release.flags import describe
from tests.release.recorded import FOLDER

RELEASED = list(map(json.loads, (FOLDER / "flags.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("command", sorted({one["command"] for one in RELEASED}))
def test_a_command_keeps_its_flags(command):
    now = describe(command)
    released = {one["flag"]: one for one in RELEASED if one["command"] == command and one["flag"]}
    for flag, old in released.items():
        assert flag in now
        new = now[flag]
        for key in ("values", "default", "effect"):
            assert new[key] == old[key], (flag, key)
        assert set(new["choices"]) >= set(old["choices"]), flag
        assert {probe: new["reads"].get(probe) for probe in old["reads"]} == old["reads"], flag
        assert set(new["excludes"]) & released.keys() <= set(old["excludes"]), flag

    def required(flags):
        return {flag for flag, one in flags.items() if one["required"]}

    assert required(now) <= required(released)
