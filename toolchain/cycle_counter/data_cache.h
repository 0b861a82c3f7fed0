#pragma once

#include <array>
#include <cstdint>

namespace thermocount::cycle_counter {

/// A Cortex-A9's L1 data cache: 32 KB, four ways, 32-byte lines, replaced in turn. Stores allocate.
class DataCache {
 public:
  void access(std::uint64_t address, unsigned bytes) {
    const std::uint64_t first = address / kLineBytes;
    const std::uint64_t last = (address + bytes - 1) / kLineBytes;
    touch(first);
    if (last != first) touch(last);
  }

  std::uint64_t misses() const { return misses_; }

 private:
  static constexpr unsigned kLineBytes = 32;
  static constexpr unsigned kWays = 4;
  static constexpr unsigned kSets = 32 * 1024 / kLineBytes / kWays;

  struct Set {
    std::array<std::uint64_t, kWays> lines{};
    unsigned oldest = 0;
  };

  void touch(std::uint64_t line) {
    Set& set = sets_[line % kSets];
    bool hit = false;
    for (const std::uint64_t held : set.lines) hit |= held == line;
    if (hit) return;
    set.lines[set.oldest] = line;
    set.oldest = (set.oldest + 1) % kWays;
    ++misses_;
  }

  std::array<Set, kSets> sets_{};
  std::uint64_t misses_ = 0;
};

}  // namespace thermocount::cycle_counter
