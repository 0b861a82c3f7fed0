#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/graph.h"

namespace thermocount::engine {

/// The stored value for a number of the tensor's steps above zero. Halves round away from zero, as in TFLite.
inline std::int8_t stored(float steps, const Tensor& tensor) {
  const float bounded = std::clamp(steps, -512.F, 512.F);
  const int rounded = static_cast<int>(bounded < 0 ? bounded - 0.5F : bounded + 0.5F);
  return static_cast<std::int8_t>(std::clamp(rounded + tensor.zero_point, tensor.low, tensor.high));
}

/// A lookup table whose entry for the stored input q is `steps(q)` of the output's steps.
template <typename Steps>
std::vector<std::int8_t> tabulate(const Tensor& output, Steps steps) {
  std::vector<std::int8_t> table;
  for (int q = INT8_MIN; q <= INT8_MAX; ++q) table.push_back(stored(steps(q), output));
  return table;
}

}  // namespace thermocount::engine
