// A QEMU plugin that appends a line of JSON to `out=FILE` for each pair of markers (markers.h):
// modelled Cortex-A9 cycles, instructions and, unless `cache=off`, simulated L1 data misses.
// All threads share the counts, so only one should be busy between markers.
#include <cstring>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>

#include "cost_table.h"
#include "data_cache.h"
#include "markers.h"

extern "C" {
#include <qemu-plugin.h>
QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;
}

namespace thermocount::cycle_counter {
namespace {

constexpr std::int64_t kGetpidArm = 20;
constexpr std::int64_t kGetpidAarch64 = 172;

struct Counter {
  std::string path;
  bool is_armv7 = false;
  bool simulates_cache = true;
  std::uint64_t cycles = 0;
  std::uint64_t instructions = 0;
  std::uint64_t misses_at_begin = 0;
  DataCache cache;
};

Counter counter;  // QEMU's callbacks carry no context.

void on_memory(unsigned /*cpu*/, qemu_plugin_meminfo_t info, std::uint64_t address, void* /*data*/) {
  counter.cache.access(address, 1U << qemu_plugin_mem_size_shift(info));
}

void on_translation(qemu_plugin_id_t /*id*/, qemu_plugin_tb* translated) {
  std::vector<Instruction> block;
  for (std::size_t i = 0; i < qemu_plugin_tb_n_insns(translated); ++i) {
    qemu_plugin_insn* instruction = qemu_plugin_tb_get_insn(translated, i);
    const std::size_t size = qemu_plugin_insn_size(instruction);
    std::uint32_t bytes = 0;
    // Calls into the kernel's helper page are instructions with no bytes.
    if (size > 0) std::memcpy(&bytes, qemu_plugin_insn_data(instruction), size);
    block.push_back({qemu_plugin_insn_vaddr(instruction), bytes, size == 2});
    if (counter.simulates_cache) {
      qemu_plugin_register_vcpu_mem_cb(instruction, on_memory, QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW, nullptr);
    }
  }
  if (block.empty()) return;
  qemu_plugin_register_vcpu_tb_exec_inline(translated, QEMU_PLUGIN_INLINE_ADD_U64, &counter.instructions, block.size());
  if (counter.is_armv7) {
    qemu_plugin_register_vcpu_tb_exec_inline(translated, QEMU_PLUGIN_INLINE_ADD_U64, &counter.cycles,
                                             block_cycles(block));
  }
}

std::string number_or_null(bool known, std::uint64_t number) { return known ? std::to_string(number) : "null"; }

void on_syscall(qemu_plugin_id_t /*id*/, unsigned /*cpu*/, std::int64_t number, std::uint64_t marker,
                std::uint64_t kind, std::uint64_t /*a3*/, std::uint64_t /*a4*/, std::uint64_t /*a5*/,
                std::uint64_t /*a6*/, std::uint64_t /*a7*/, std::uint64_t /*a8*/) {
  if (number != (counter.is_armv7 ? kGetpidArm : kGetpidAarch64) || marker != kCyclesMarker) return;
  if (kind == kCyclesBegin) {
    counter.cycles = counter.instructions = 0;
    counter.misses_at_begin = counter.cache.misses();
  } else if (kind == kCyclesEnd) {
    std::ofstream(counter.path, std::ios::app)
        << R"({"cycles":)" << number_or_null(counter.is_armv7, counter.cycles) << R"(,"instructions":)"
        << counter.instructions << R"(,"l1_misses":)"
        << number_or_null(counter.simulates_cache, counter.cache.misses() - counter.misses_at_begin) << "}\n";
  }
}

bool read_option(std::string_view option) {
  constexpr std::string_view kOut = "out=";
  if (option.substr(0, kOut.size()) == kOut) {
    counter.path = option.substr(kOut.size());
    return true;
  }
  counter.simulates_cache = option == "cache=on";
  return counter.simulates_cache || option == "cache=off";
}

int install(qemu_plugin_id_t id, std::string_view target, const std::vector<std::string_view>& options) {
  bool understood = true;
  for (const std::string_view option : options) understood &= read_option(option);
  if (!understood || !std::ofstream(counter.path)) {
    std::cerr << "The cycle counter takes out=FILE, which must be writable, and cache=on or cache=off.\n";
    return 1;
  }
  counter.is_armv7 = target == "arm";
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
  return 0;
}

}  // namespace
}  // namespace thermocount::cycle_counter

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t* info, int argc, char** argv) {
  return thermocount::cycle_counter::install(id, info->target_name, {argv, argv + argc});
}
