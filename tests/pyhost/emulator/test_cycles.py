"""The cycle counter, on instruction sequences whose cost is known from docs/engine.md."""

import subprocess

import pytest

from thermocount.emulator.cycles import counter_arguments, read_counts
from thermocount.paths import TOOLCHAIN
from thermocount.plugin.targets import target

COSTS = {
    1: """add r1, r1, r2; mla r1, r2, r3, r1; ldr r1, [r0]; ldrd r2, r3, [r0]; ldm r0, {r1, r2}; pld [r0]
        vadd.i16 q0, q1, q2; vqadd.s8 q0, q1, q2; vmax.s8 q0, q1, q2; vand q0, q1, q2; vshl.s32 q0, q1, q2
        vshr.s16 q0, q1, #3; vqrshrn.s16 d0, q1, #4; vmovl.s8 q0, d4; vpadal.s16 q0, q1; vaddw.s16 q0, q0, d4
        vmlal.s8 q0, d4, d5; vmull.s16 q0, d4, d5; vmlal.s16 q0, d4, d5[1]; vmla.i16 d0, d1, d2; vmov.i32 q0, #0
        vqrdmulh.s16 d0, d1, d2[0]; vrshl.s32 d0, d1, d2; vadd.f32 d0, d1, d2; vrev16.8 q0, q0; vdup.8 q0, d4[3]
        vdup.32 q0, r1; vext.8 d0, d1, d2, #3; vzip.8 d0, d1; vld1.8 {d0}, [r0]; vld1.8 {d0[]}, [r0]
        vst1.32 {d0[1]}, [r0]; vldr d0, [r0]; vmul.f32 s0, s1, s2; vadd.f64 d0, d1, d2; vmov r1, r2, d0
        vmov.f32 q0, #1.0; vpadd.i16 d0, d1, d2""",
    2: """ldm r0, {r1, r2, r3}; stm r0, {r1, r2, r3, r4}; stmia r0!, {r1, r2, r3}; vldm r0, {s0-s2}
        vmla.i16 q0, q1, q2; vmul.i8 q0, q1, q2; vmla.i16 q0, q1, d4[2]; vqdmulh.s16 q0, q1, q2; vmul.i32 d0, d1, d2
        vmull.s32 q0, d4, d5; vmlal.s32 q0, d4, d5[0]; vrshl.s32 q0, q1, q2; vqshl.s32 q0, q1, q2
        vmla.f32 q0, q1, q2; vmul.f32 q0, q1, d4[0]; vmax.f32 q0, q1, q2; vcvt.f32.s32 q0, q1; vabs.f32 q0, q1
        vcvt.f32.s32 q0, q1, #4; vext.8 q0, q1, q2, #3; vtrn.16 q0, q1; vtbl.8 d0, {d1, d2}, d3
        vld1.8 {d0, d1}, [r0]; vst2.8 {d0, d1}, [r0]; vld1.32 {d0[], d1[]}, [r0]; vld2.8 {d0[], d1[]}, [r0]
        vmul.f64 d0, d1, d2""",
    3: "vzip.8 q0, q1; vuzp.16 q0, q1; vtbl.8 d0, {d1-d4}, d5; vld3.8 {d0-d2}, [r0]; stm r0, {r1-r6}",
    4: """vqrdmulh.s32 q0, q1, q2; vmla.i32 q0, q1, d4[0]; vld1.8 {d0-d3}, [r0]; vst4.8 {d0-d3}, [r0]
        vld4.8 {d0[], d1[], d2[], d3[]}, [r0]; vstm r0, {d0-d3}""",
    15: "vdiv.f32 s0, s1, s2; vsqrt.f32 s0, s1",
    30: "vdiv.f64 d0, d1, d2; vsqrt.f64 d0, d1",
}
# Source, cycles and instructions.
SEQUENCES = [
    *((line.strip(), cost, 1) for cost, text in COSTS.items() for line in text.replace("\n", ";").split(";")),
    ("push {r4-r7, lr}; pop {r4-r7, lr}", 6, 2),
    ("vpush {d8-d15}; vpop {d8-d15}", 16, 2),
    ("movs r1, #100; 1: vmla.i16 q0, q1, q2; subs r1, #1; bne 1b", 401, 301),
    ("bl 1f; b 2f; 1: bx lr; 2:", 3, 3),
    # Only long instructions, from an aligned address: the hardest block to tell from ARM code.
    ("b 1f; .balign 4; 1: vmla.i16 q0, q1, q2; bl 2f; 2:", 4, 3),
]


def count(tmp_path, arch, source, *flags, cache=True):
    (tmp_path / "guest.c").write_text(f'#include "markers.h"\n{source}')
    compiler = [f"{target(arch).triplet}-gcc", "-O1", f"-I{TOOLCHAIN / 'cycle_counter'}", *flags]
    subprocess.run([*compiler, "guest.c", "-o", "guest"], cwd=tmp_path, check=True)
    out = tmp_path / "counts, with a comma"
    subprocess.run([*target(arch).launcher(), *counter_arguments(out, cache), tmp_path / "guest"], check=True)
    return read_counts(out)


def between_markers(sequences):
    """Calls each sequence with 64 bytes of memory in the first register. The first count is the cost of no sequence."""
    functions = [
        f'__attribute__((naked)) void f{i}(void* memory) {{ asm("{text}; bx lr"); }}'
        for i, text in enumerate(["", *sequences])
    ]
    return f"""{" ".join(functions)}
        void (*volatile all[])(void*) = {{{", ".join(f"f{i}" for i in range(len(functions)))}}};
        long long memory[8];
        int main() {{
          syscall(SYS_getpid);  /* Resolves the symbol. */
          for (int i = 0; i < {len(functions)}; ++i) {{ cycles_begin(); all[i](memory); cycles_end(); }}
        }}"""


@pytest.mark.parametrize("instruction_set", ["-marm", "-mthumb"])
def test_instructions_cost_what_the_table_says(tmp_path, instruction_set):
    # Each is wrapped to keep the return address.
    source = between_markers(f"mov ip, lr; {text}; mov lr, ip" for text, _, _ in SEQUENCES)
    empty, *counts = count(tmp_path, "armv7hf", source, instruction_set, "-mcpu=cortex-a9", "-mfpu=neon", cache=False)
    measured = [
        (text, counted.cycles - empty.cycles - 2, counted.instructions - empty.instructions - 2)
        for (text, _, _), counted in zip(SEQUENCES, counts, strict=True)
    ]
    assert measured == SEQUENCES
    assert empty.l1_misses is None


@pytest.mark.parametrize("arch", ["armv7hf", "aarch64"])
def test_the_cache_holds_32_kilobytes_in_lines_of_32_bytes(tmp_path, arch):
    source = """
        volatile char memory[1 << 17] __attribute__((aligned(32)));
        void walk(int start, int bytes) {
          cycles_begin();
          for (int i = 0; i < bytes; i += 4) memory[start + i] += 1;
          cycles_end();
        }
        int main() { walk(0, 24576); walk(0, 24576); walk(65536, 65536); walk(65536, 65536); }"""
    counts = count(tmp_path, arch, source)
    assert [counted.l1_misses for counted in counts] == pytest.approx([768, 0, 2048, 2048], abs=8)
    assert counts[2].instructions == counts[3].instructions > 4 * 16384
    assert (counts[0].cycles is None) == (arch == "aarch64")
