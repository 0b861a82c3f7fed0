// Encodings are from the ARMv7-A Architecture Reference Manual, chapters A5 to A7.
#include "cost_table.h"

#include <algorithm>
#include <array>
#include <bitset>

namespace thermocount::cycle_counter {
namespace {

using Word = std::uint32_t;

constexpr Word bits(Word word, int high, int low) { return (word >> low) & ((2U << (high - low)) - 1); }
constexpr bool bit(Word word, int index) { return bits(word, index, index) != 0; }

/// Memory moves 64 bits a cycle.
unsigned transfer(unsigned words) { return std::max(1U, (words + 1) / 2); }
unsigned transfer_registers(Word mask) { return transfer(std::bitset<16>(mask).count()); }

unsigned by_width(bool quad) { return quad ? 2 : 1; }
unsigned multiply(Word lane_size, bool quad) { return by_width(quad) * (lane_size == 2 ? 2 : 1); }

unsigned neon_same_length(Word word) {
  const Word operation = bits(word, 11, 8);
  const bool quad = bit(word, 6);
  const bool variant = bit(word, 4);
  if (operation == 9 || (operation == 11 && !variant)) return multiply(bits(word, 21, 20), quad);
  const bool is_float = operation >= 12;
  const bool rounding_or_saturating_shift = operation == 5 || (operation == 4 && variant);
  const bool accumulated_difference = operation == 7 && variant;
  return is_float || rounding_or_saturating_shift || accumulated_difference ? by_width(quad) : 1;
}

unsigned neon_two_registers(Word word) {
  const Word group = bits(word, 17, 16);
  const Word operation = bits(word, 10, 7);
  const bool quad = bit(word, 6);
  if (group == 2 && operation == 1) return by_width(quad);                    // vtrn
  if (group == 2 && (operation == 2 || operation == 3)) return quad ? 3 : 1;  // vuzp, vzip
  const bool is_float = group == 3 || (group == 1 && bit(word, 10));
  return is_float ? by_width(quad) : 1;
}

unsigned neon_arithmetic(Word word) {
  if (!bit(word, 23)) return neon_same_length(word);
  const Word operation = bits(word, 11, 8);
  if (bit(word, 4)) {  // An immediate: a shift, a constant, or a conversion to or from fixed point.
    return operation >= 14 && bits(word, 21, 19) != 0 ? by_width(bit(word, 6)) : 1;
  }
  const Word lane_size = bits(word, 21, 20);
  if (lane_size != 3) {
    if (!bit(word, 6)) return operation >= 8 ? multiply(lane_size, false) : 1;  // Widening.
    // The rest multiply by one lane.
    if (bit(operation, 1)) return multiply(lane_size, false);
    const bool is_float = bit(operation, 0) && operation < 12;
    return is_float ? by_width(bit(word, 24)) : multiply(lane_size, bit(word, 24));
  }
  if (!bit(word, 24)) return by_width(bit(word, 6));  // vext
  if (!bit(word, 11)) return neon_two_registers(word);
  if (!bit(word, 10)) return bit(word, 9) ? 3 : 2;  // vtbl, vtbx
  return 1;                                         // vdup
}

/// One cycle for each 64-bit register, even where only a lane of it moves.
unsigned neon_load_or_store(Word word) {
  const Word type = bits(word, 11, 8);
  if (!bit(word, 23)) {
    constexpr std::array<unsigned, 16> kRegisters = {4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2, 1, 1, 1, 1, 1};
    return kRegisters[type];
  }
  return type == 12 ? by_width(bit(word, 5)) : bits(type, 1, 0) + 1;
}

unsigned vfp(Word word) {
  if (bits(word, 27, 25) == 6) {
    const bool is_list = bit(word, 24) ? bit(word, 21) : bit(word, 23);
    return is_list ? transfer(bits(word, 7, 0)) : 1;
  }
  if (bit(word, 4)) return 1;  // To or from a core register.
  const bool is_double = bit(word, 8);
  const Word operation = bits(word, 23, 20) & 0b1011;
  const bool square_root = operation == 0b1011 && bits(word, 19, 16) == 1 && bits(word, 7, 6) == 3;
  if (operation == 0b1000 || square_root) return is_double ? 30 : 15;
  return operation <= 0b0010 ? by_width(is_double) : 1;  // The multiplies.
}

bool is_vfp(Word word) { return bits(word, 27, 26) == 3 && bits(word, 25, 24) != 3 && bits(word, 11, 9) == 5; }

unsigned arm(Word word) {
  if (bits(word, 31, 25) == 0b1111001) return neon_arithmetic(word);
  if (bits(word, 31, 24) == 0xF4 && !bit(word, 20)) return neon_load_or_store(word);
  if (bits(word, 31, 28) == 0xF) return 1;
  if (is_vfp(word)) return vfp(word);
  return bits(word, 27, 25) == 0b100 ? transfer_registers(word) : 1;
}

unsigned thumb_short(Word half) {
  if ((half & 0xF600) == 0xB400) return transfer_registers(bits(half, 8, 0));  // push, pop
  return bits(half, 15, 12) == 0xC ? transfer_registers(bits(half, 7, 0)) : 1;
}

/// A long Thumb instruction as the manual writes it: the first halfword on top.
Word thumb_word(const Instruction& instruction) { return instruction.bytes << 16 | instruction.bytes >> 16; }

unsigned thumb_long(Word word) {
  if ((word & 0xEF000000) == 0xEF000000) {
    return neon_arithmetic(bits(word, 23, 0) | bits(word, 28, 28) << 24);
  }
  if (bits(word, 31, 24) == 0xF9 && !bit(word, 20)) return neon_load_or_store(word);
  if (bits(word, 31, 28) == 0xE && is_vfp(word)) return vfp(word);
  return (word & 0xFE400000) == 0xE8000000 ? transfer_registers(word) : 1;
}

bool is_thumb_branch(Word word) {
  const bool branch = bits(word, 31, 27) == 0b11110 && bit(word, 15);
  const bool loads_pc =
      (bits(word, 31, 25) == 0b1110100 || bits(word, 31, 24) == 0xF8) && bit(word, 20) && bit(word, 15);
  return branch || loads_pc;
}

/// QEMU does not tell a plugin the instruction set, but the code does. ARM instructions are aligned
/// words, and only those that write lr or pc can look like the start of a long Thumb instruction.
bool is_thumb(const std::vector<Instruction>& block) {
  for (const Instruction& instruction : block) {
    if (instruction.is_short || instruction.address % 4 != 0) return true;
    if (bits(instruction.bytes, 15, 11) < 0b11101) return false;
  }
  return block.size() > 3 || is_thumb_branch(thumb_word(block.back()));
}

}  // namespace

unsigned block_cycles(const std::vector<Instruction>& block) {
  const bool thumb = is_thumb(block);
  unsigned cycles = 0;
  for (const Instruction& instruction : block) {
    if (!thumb) {
      cycles += arm(instruction.bytes);
    } else {
      cycles += instruction.is_short ? thumb_short(instruction.bytes) : thumb_long(thumb_word(instruction));
    }
  }
  return cycles;
}

}  // namespace thermocount::cycle_counter
