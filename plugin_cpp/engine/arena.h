#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/schedule.h"

namespace thermocount::engine {

/// Zeroed bytes that start on a cache line.
class AlignedBytes {
 public:
  static constexpr std::size_t kAlignment = 32;

  explicit AlignedBytes(std::size_t size = 0) : lines_(size / kAlignment + 1) {}
  std::int8_t* data() { return reinterpret_cast<std::int8_t*>(lines_.data()); }

 private:
  struct alignas(kAlignment) CacheLine {
    std::array<std::int8_t, kAlignment> bytes;
  };
  std::vector<CacheLine> lines_;
};

/// Gives every row of every plane its address in one block of memory. A row takes the place of the
/// one that died last, so tensors within a stage become short rings and others overwrite their
/// inputs, which are still in the cache. Throws ModelError past 512 MB.
AlignedBytes place_rows(const Graph& graph, const std::vector<Stage>& stages, std::vector<Plane>& planes);

}  // namespace thermocount::engine
