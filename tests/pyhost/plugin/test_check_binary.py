import subprocess

import pytest

from thermocount.paths import TOOLCHAIN

ARMV7, AARCH64 = "arm-linux-gnueabihf", "aarch64-linux-gnu"


def check(folder, triplet, source, *flags):
    program = folder / "program"
    subprocess.run([f"{triplet}-gcc", "-O2", "-xc", "-", "-o", program, *flags], input=source, text=True, check=True)
    return subprocess.run(["sh", TOOLCHAIN / "check-binary.sh", triplet, program], capture_output=True, text=True)


@pytest.mark.parametrize("triplet", [ARMV7, AARCH64])
def test_a_plain_program_passes(tmp_path, triplet):
    done = check(tmp_path, triplet, "int main(int n, char** v) { return 1000 / n; }")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "instruction",
    [
        "sdiv r0, r0, r1",
        "it eq; udiveq r0, r0, r1",
        "vfma.f32 q0, q1, q2",
        "vfms.f32 s0, s1, s2",
        "vfnma.f64 d0, d1, d2",
        "vfnms.f32 s0, s1, s2",
    ],
)
def test_an_instruction_that_a_cortex_a9_lacks_fails(tmp_path, instruction):
    done = check(tmp_path, ARMV7, f'int main() {{ asm("{instruction}"); }}', "-mcpu=cortex-a7", "-mfpu=neon-vfpv4")
    assert done.returncode == 1
    assert f"a Cortex-A9 lacks: {instruction.split('; ')[-1].split()[0]} in main" in done.stderr


@pytest.mark.parametrize("triplet", [ARMV7, AARCH64])
def test_a_glibc_symbol_above_2_34_fails(tmp_path, triplet):
    done = check(tmp_path, triplet, "#include <stdlib.h>\nint main() { return arc4random(); }")
    assert done.returncode == 1
    assert "arc4random@GLIBC_2.36" in done.stderr


@pytest.mark.parametrize("triplet", [ARMV7, AARCH64])
def test_a_library_that_the_camera_lacks_fails(tmp_path, triplet):
    done = check(tmp_path, triplet, "int main() {}", "-Wl,--no-as-needed", "-lstdc++")
    assert done.returncode == 1
    assert "a camera does not have: libstdc++.so.6" in done.stderr
