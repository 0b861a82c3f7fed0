#pragma once

#include <cstdint>

#include "engine/graph.h"
#include "engine/kernels.h"

namespace thermocount::engine {

/// The sums of one output channel's positive weights and of its negative ones.
struct WeightSums {
  std::int64_t positive = 0;
  std::int64_t negative = 0;
};

WeightSums sum_weights(const std::int8_t* weights, int count);

/// The 16-bit proof: whether no input within its tensor's clamps can take the channel's sum out of
/// 16 bits, and its multiplier and offset fit them too. If so, fills one lane of `rescale`.
bool try_narrow(const FilterChannel& channel, WeightSums sums, const Tensor& input, int lane, Rescale& rescale);

/// Fills one lane for 32-bit sums. Throws ModelError if even those could overflow.
void set_wide(const FilterChannel& channel, WeightSums sums, const Tensor& input, int lane, Rescale& rescale,
              Narrowing& narrowing);

}  // namespace thermocount::engine
