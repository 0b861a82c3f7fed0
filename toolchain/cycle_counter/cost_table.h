#pragma once

#include <cstdint>
#include <vector>

namespace thermocount::cycle_counter {

struct Instruction {
  std::uint64_t address;
  std::uint32_t bytes;  ///< As they lie in memory, read as one little-endian number.
  bool is_short;        ///< Two bytes long, not four.
};

/// The issue cycles on a Cortex-A9 of one straight run of ARM or Thumb-2 code (docs/engine.md).
unsigned block_cycles(const std::vector<Instruction>& block);

}  // namespace thermocount::cycle_counter
