import os
import subprocess

from thermocount.plugin.build import build_targets


def test_memory_storage_and_flash_writes_stay_in_bounds(long):
    program = build_targets("host", "app_test") / "app_test"
    environment = os.environ | {"THERMOCOUNT_SHARE": "1" if long else "0.02"}
    result = subprocess.run([program, "--no-skip", "-tc=endurance*"], env=environment, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0
    assert " 2 passed" in result.stdout
