// Operators that only move values, within the engine and across its boundary.
#include <algorithm>
#include <cstring>

#include "engine/operator.h"

namespace thermocount::engine {
namespace {

std::size_t pixel_bytes(int pixels) { return static_cast<std::size_t>(pixels) * kLanes; }

/// Copies eight bytes `count` times, moving on by each side's own step.
void copy_pixels(const std::int8_t* from, int from_step, std::int8_t* to, int to_step, int count) {
#pragma GCC unroll 4
  for (; count > 0; --count, from += from_step, to += to_step) std::memcpy(to, from, kLanes);
}

void copy_channels(const Plane& from, int from_channel, const Plane& to, int to_channel, int count, int y) {
  if (from_channel % kLanes == 0 && to_channel % kLanes == 0) {
    for (int block = 0; block < blocks_of(count); ++block) {
      std::memcpy(to.line(y, to_channel / kLanes + block), from.line(y, from_channel / kLanes + block),
                  pixel_bytes(to.width));
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    const std::int8_t* source = from.line(y, (from_channel + i) / kLanes) + (from_channel + i) % kLanes;
    std::int8_t* target = to.line(y, (to_channel + i) / kLanes) + (to_channel + i) % kLanes;
    for (int x = 0; x < to.width * kLanes; x += kLanes) target[x] = source[x];
  }
}

void pad_row(const Node& node, const Plane& from, const Plane& to, int y) {
  const int row = y - node.y.pad_before;
  for (int block = 0; block < to.blocks; ++block) {
    std::int8_t* line = to.line(y, block);
    if (row < 0 || row >= from.height) {
      std::memset(line, to.zero_point, pixel_bytes(to.width));
      continue;
    }
    std::memset(line, to.zero_point, pixel_bytes(node.x.pad_before));
    std::memcpy(line + pixel_bytes(node.x.pad_before), from.line(row, block), pixel_bytes(from.width));
    std::memset(line + pixel_bytes(node.x.pad_before + from.width), to.zero_point, pixel_bytes(node.x.pad_after));
  }
}

/// Compiled once for the usual factor, and once for any.
template <typename Factor>
void resize_row(const Node& node, Factor factor, const Plane& from, const Plane& to, int y) {
  const int row = y / node.y.stride;
  const int width = from.width;
  for (int block = 0; block < to.blocks; ++block) {
    const auto* source = reinterpret_cast<const Pixel*>(from.line(row, block));
    auto* target = reinterpret_cast<Pixel*>(to.line(y, block));
#pragma GCC unroll 4
    for (int x = 0; x < width; ++x) {
      const Pixel pixel = source[x];
      for (int i = 0; i < factor; ++i) *target++ = pixel;
    }
  }
}

void import_row(const Binding& binding, const std::int8_t* dense, int y) {
  const Plane& plane = binding.output();
  const int channels = binding.output_tensor().channels;
  const std::int8_t* row = dense + static_cast<std::size_t>(y) * plane.width * channels;
  if (binding.output_tensor().grey) return binding.kernels.spread(row, plane.width, plane.rows[y]);
  for (int block = 0; block < plane.blocks; ++block) {
    copy_pixels(row + pixel_bytes(block), channels, plane.line(y, block), kLanes, plane.width);
  }
}

void export_row(const Binding& binding, std::int8_t* dense, int y) {
  const Plane& plane = binding.input();
  const int channels = binding.output_tensor().channels;
  const int count = plane.width * channels;
  std::int8_t* row = dense + static_cast<std::size_t>(y) * count;
  // A partial last block spills into the next pixel, so it goes first and is overwritten.
  for (int block = blocks_of(channels) - 1; block >= 0; --block) {
    copy_pixels(plane.line(y, block) + binding.node.first_channel, kLanes, row + pixel_bytes(block), channels,
                plane.width);
  }
  if (const int shift = binding.input_tensor().shift; shift != 0) {
    std::transform(row, row + count, row, [=](std::int8_t value) { return static_cast<std::int8_t>(value - shift); });
  }
}

}  // namespace

std::unique_ptr<Operator> make_copy(const Binding& binding) {
  const Node& node = binding.node;
  const Plane& from = binding.input();
  const Plane& to = binding.output();
  switch (node.op) {
    case Op::kPad:
      return make_operator("pad", [&](int y) { pad_row(node, from, to, y); });
    case Op::kResize:
      if (node.x.stride == 2)
        return make_operator("resize", [&](int y) { resize_row(node, std::integral_constant<int, 2>(), from, to, y); });
      return make_operator("resize", [&](int y) { resize_row(node, node.x.stride, from, to, y); });
    case Op::kSlice:
      return make_operator("slice", [&, count = binding.output_tensor().channels](int y) {
        copy_channels(from, node.first_channel, to, 0, count, y);
      });
    default:
      return make_operator("concatenate", [binding](int y) {
        int channel = 0;
        for (std::size_t i = 0; i < binding.node.inputs.size(); ++i) {
          copy_channels(binding.input(i), 0, binding.output(), channel, binding.input_tensor(i).channels, y);
          channel += binding.input_tensor(i).channels;
        }
      });
  }
}

std::unique_ptr<Operator> make_boundary(const Binding& binding, std::int8_t* dense) {
  if (binding.node.op == Op::kImport) return make_operator("import", [=](int y) { import_row(binding, dense, y); });
  return make_operator("export", [=](int y) { export_row(binding, dense, y); });
}

}  // namespace thermocount::engine
