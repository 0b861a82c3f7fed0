#include <algorithm>
#include <cmath>

#include "engine/operator.h"
#include "engine/rounding.h"

namespace thermocount::engine {
namespace {

/// Any function of two inputs, given in steps above their zero points. Either may be one pixel.
template <typename Steps>
std::unique_ptr<Operator> make_binary(const char* name, const Binding& binding, Steps steps) {
  return make_operator(name, [=](int y) {
    const Plane& first = binding.input(0);
    const Plane& second = binding.input(1);
    const Plane& output = binding.output();
    const Tensor& tensor = binding.output_tensor();
    for (int block = 0; block < output.blocks; ++block) {
      const std::int8_t* a = first.line(std::min(y, first.height - 1), block);
      const std::int8_t* b = second.line(std::min(y, second.height - 1), block);
      std::int8_t* to = output.line(y, block);
      for (int x = 0; x < output.width; ++x) {
        for (int lane = 0; lane < kLanes; ++lane)
          *to++ = stored(steps(a[lane] - first.zero_point, b[lane] - second.zero_point), tensor);
        if (first.width > 1) a += kLanes;
        if (second.width > 1) b += kLanes;
      }
    }
  });
}

std::unique_ptr<Operator> make_add(const Binding& binding) {
  const Tensor& output = binding.output_tensor();
  const float first_ratio = binding.input_tensor(0).scale / output.scale;
  const float second_ratio = binding.input_tensor(1).scale / output.scale;
  constexpr float kOne = 1 << kAddBits;
  if (binding.node.broadcasts || std::max(first_ratio, second_ratio) * kOne > INT16_MAX) {
    return make_binary("add", binding, [=](int a, int b) {
      return static_cast<float>(a) * first_ratio + static_cast<float>(b) * second_ratio;
    });
  }
  const auto multiplier = [](float ratio) { return static_cast<std::int16_t>(std::lround(ratio * kOne)); };
  const Addition addition{{binding.input(0).zero_point, binding.input(1).zero_point},
                          {multiplier(first_ratio), multiplier(second_ratio)},
                          binding.output().zero_point,
                          static_cast<std::int8_t>(output.low),
                          static_cast<std::int8_t>(output.high)};
  return make_operator("add", [addition, add = binding.kernels.add, &first = binding.input(0),
                               &second = binding.input(1), &to = binding.output()](int y) {
    for (int block = 0; block < to.blocks; ++block)
      add(addition, first.line(y, block), second.line(y, block), to.width, to.line(y, block));
  });
}

std::unique_ptr<Operator> make_multiply(const Binding& binding) {
  const float ratio = binding.input_tensor(0).scale * binding.input_tensor(1).scale / binding.output_tensor().scale;
  return make_binary("multiply", binding, [=](int a, int b) { return static_cast<float>(a * b) * ratio; });
}

std::unique_ptr<Operator> make_lookup(const Binding& binding) {
  const Tensor& input = binding.input_tensor();
  std::vector<std::int8_t> table(256);  // By the stored byte, unsigned.
  for (int q = input.low; q <= input.high; ++q) {
    const int in_file = binding.node.table[q - input.shift - INT8_MIN];
    table[static_cast<std::uint8_t>(q)] = static_cast<std::int8_t>(in_file + binding.output_tensor().shift);
  }
  return make_operator("lookup", [table, &from = binding.input(), &to = binding.output()](int y) {
    const std::int8_t* const entries = table.data();
    for (int block = 0; block < to.blocks; ++block) {
      const std::int8_t* pixel = from.line(y, block);
      std::int8_t* result = to.line(y, block);
      for (int left = to.width; left > 0; --left, pixel += kLanes, result += kLanes) {
        for (int lane = 0; lane < kLanes; ++lane) result[lane] = entries[static_cast<std::uint8_t>(pixel[lane])];
      }
    }
  });
}

std::unique_ptr<Operator> make_max_pool(const Binding& binding) {
  const Plane& input = binding.input();
  const int left = padding_before(binding.node, binding.node.x, input.width);
  std::vector<std::int8_t> column_maxima(static_cast<std::size_t>(input.width) * kLanes);
  return make_operator("max pool", [=, &input](int y) mutable {
    const Axis axis = binding.node.x;
    const Plane& output = binding.output();
    const auto high = static_cast<std::int8_t>(binding.output_tensor().high);
    const RowRange rows = rows_read(binding.node, 0, binding.planes, y);
    const auto larger = [](std::int8_t a, std::int8_t b) { return std::max(a, b); };
    for (int block = 0; block < output.blocks; ++block) {
      std::fill(column_maxima.begin(), column_maxima.end(), binding.output_tensor().low);
      for (int row = rows.begin; row < rows.end; ++row) {
        std::transform(column_maxima.begin(), column_maxima.end(), input.line(row, block), column_maxima.begin(),
                       larger);
      }
      std::int8_t* to = output.line(y, block);
      for (int x = 0; x < output.width; ++x) {
        const int start = x * axis.stride - left;
        std::array<std::int8_t, kLanes> best{};
        best.fill(INT8_MIN);
        for (int column = std::max(start, 0); column < std::min(start + axis.window, input.width); ++column) {
          std::transform(best.begin(), best.end(), column_maxima.begin() + column * kLanes, best.begin(), larger);
        }
        for (const std::int8_t value : best) *to++ = std::min(value, high);
      }
    }
  });
}

std::unique_ptr<Operator> make_mean(const Binding& binding) {
  return make_operator("mean", [binding](int /*y*/) {
    const Plane& input = binding.input();
    const Tensor& output = binding.output_tensor();
    const int pixels = input.height * input.width;
    const float ratio = binding.input_tensor().scale / output.scale;
    for (int block = 0; block < input.blocks; ++block) {
      std::array<std::int32_t, kLanes> sums{};  // Enough for the largest plane.
      for (int y = 0; y < input.height; ++y) {
        const std::int8_t* line = input.line(y, block);
        for (int x = 0; x < input.width; ++x) {
          for (int lane = 0; lane < kLanes; ++lane) sums[lane] += line[x * kLanes + lane];
        }
      }
      for (int lane = 0; lane < kLanes; ++lane) {
        const double steps = static_cast<double>(sums[lane]) / pixels - input.zero_point;
        binding.output().line(0, block)[lane] = stored(static_cast<float>(steps) * ratio, output);
      }
    }
  });
}

}  // namespace

std::unique_ptr<Operator> make_arithmetic(const Binding& binding) {
  switch (binding.node.op) {
    case Op::kAdd:
      return make_add(binding);
    case Op::kMultiply:
      return make_multiply(binding);
    case Op::kLookup:
      return make_lookup(binding);
    case Op::kMaxPool:
      return make_max_pool(binding);
    default:
      return make_mean(binding);
  }
}

}  // namespace thermocount::engine
