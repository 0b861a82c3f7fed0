// Formulas that follow the kernels' loops, so that packaging can tell a model's cost without QEMU.
// The numbers are fitted to `bench --layers`, and a test holds them to the cycle counter.
#include "engine/operator.h"

namespace thermocount::engine {
namespace {

constexpr double kCyclesPerRow = 90;

double dense_line(int width, double taps, bool narrow) {
  // A smaller tile at the end loads as many weights as a whole one.
  if (narrow) return (round_up(width, 2) + (narrow_tail(width) > 0 ? 0.6 : 0)) * (12 * taps + 5.5);
  return round_up(width, kTile) * (18 * taps + 15);
}

double depthwise_line(int width, double taps, bool narrow) {
  return narrow ? 50 + round_up(width, kTile) * 18.5 : round_up(width, kTile) * (4.3 * taps + 17);
}

/// For one block of one pixel of the output.
double other_pixel(const Binding& binding) {
  const Node& node = binding.node;
  const double input_pixels = binding.input().height * binding.input().width;
  switch (node.op) {
    case Op::kAdd:
      return binding.input_tensor().scale == binding.output_tensor().scale ? 6 : 24;
    case Op::kMultiply:
      return 200;
    case Op::kLookup:
      return 28;
    case Op::kMaxPool:
      return 50 + 45 * (node.y.window * node.x.stride + node.x.window);
    case Op::kMean:
      return 8 * input_pixels;
    case Op::kAttention:
      return 30 * input_pixels;
    default:
      return 4;
  }
}

}  // namespace

std::int64_t expected_cycles(const Binding& binding, const Operator& made) {
  const Node& node = binding.node;
  const Plane& output = binding.output();
  double row = kCyclesPerRow;
  if (node.op == Op::kDense || node.op == Op::kDepthwise) {
    const double taps = node.y.window * node.x.window * (node.op == Op::kDense ? binding.input().blocks : 1);
    const auto line = node.op == Op::kDense ? dense_line : depthwise_line;
    const int narrow = made.narrow_blocks();
    row +=
        5 * taps + narrow * line(output.width, taps, true) + (output.blocks - narrow) * line(output.width, taps, false);
  } else {
    row += output.blocks * output.width * (node.op == Op::kImport ? 3 : other_pixel(binding));
  }
  return static_cast<std::int64_t>(row * output.height);
}

}  // namespace thermocount::engine
