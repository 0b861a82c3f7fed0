#include "engine/rescale.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/model.h"

namespace thermocount::engine {
namespace {

constexpr int kMultiplierBits = 15;
constexpr double kFraction = 1 << kFractionBits;

template <typename Integer>
bool fits(double value) {
  return value >= std::numeric_limits<Integer>::min() && value <= std::numeric_limits<Integer>::max();
}

/// Partial sums may wrap on the way: only the final one has to fit.
template <typename Integer>
bool sum_fits(WeightSums sums, const Tensor& input, std::int64_t bias) {
  return fits<Integer>(static_cast<double>(bias + sums.positive * input.high + sums.negative * input.low)) &&
         fits<Integer>(static_cast<double>(bias + sums.positive * input.low + sums.negative * input.high));
}

/// What the kernels, which multiply stored values, sum for an input of real zeros.
std::int64_t sum_at_zero(WeightSums sums, const Tensor& input) {
  return (sums.positive + sums.negative) * input.zero_point;
}

/// The output for a sum of zero, before the bias. TFLite's reference kernels round twice, which leans
/// their results away from zero; where no result is negative, leaning with them costs nothing.
double output_offset(const FilterChannel& channel) {
  int exponent = 0;
  std::frexp(channel.multiplier, &exponent);
  return channel.zero_point + (channel.rectified && exponent < 0 ? std::ldexp(0.5, exponent) : 0);
}

}  // namespace

WeightSums sum_weights(const std::int8_t* weights, int count) {
  int total = 0;
  int positive = 0;
  for (int i = 0; i < count; ++i) {
    total += weights[i];
    positive += std::max<int>(weights[i], 0);
  }
  return {positive, total - positive};
}

bool try_narrow(const FilterChannel& channel, WeightSums sums, const Tensor& input, int lane, Rescale& rescale) {
  const double multiplier = std::round(std::ldexp(channel.multiplier, kMultiplierBits + kFractionBits));
  const double offset =
      std::round((channel.bias * channel.multiplier + output_offset(channel)) * kFraction -
                 std::ldexp(static_cast<double>(sum_at_zero(sums, input)) * multiplier, -kMultiplierBits));
  if (!sum_fits<std::int16_t>(sums, input, 0) || !fits<std::int16_t>(multiplier) || !fits<std::int16_t>(offset))
    return false;
  rescale.multiplier[lane] = static_cast<std::int16_t>(multiplier);
  rescale.offset[lane] = static_cast<std::int16_t>(offset);
  return true;
}

void set_wide(const FilterChannel& channel, WeightSums sums, const Tensor& input, int lane, Rescale& rescale,
              Narrowing& narrowing) {
  // The shift leaves a multiplier of 1/32 to 1/16, so a sum that saturates 16 bits is far past any clamp.
  int exponent = 0;
  std::frexp(channel.multiplier, &exponent);
  const int shift = std::clamp(exponent + kFractionBits, -24, 15);
  const double multiplier = std::round(std::ldexp(channel.multiplier, kMultiplierBits + kFractionBits - shift));
  const std::int64_t rounding = shift < 0 ? std::int64_t{1} << (-shift - 1) : 0;
  const std::int64_t bias = channel.bias - sum_at_zero(sums, input) + rounding;
  if (!sum_fits<std::int32_t>(sums, input, 0) || !sum_fits<std::int32_t>(sums, input, bias))
    throw ModelError("The model cannot be used: a layer's sums could overflow 32 bits.");
  narrowing.bias[lane] = static_cast<std::int32_t>(bias);
  narrowing.shift[lane] = shift;
  rescale.multiplier[lane] = static_cast<std::int16_t>(std::min<double>(multiplier, INT16_MAX));
  rescale.offset[lane] = static_cast<std::int16_t>(std::floor(output_offset(channel) * kFraction));
}

}  // namespace thermocount::engine
