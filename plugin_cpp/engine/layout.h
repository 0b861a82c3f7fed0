#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/graph.h"

namespace thermocount::engine {

/// One block of one pixel, as a unit to copy.
using Pixel [[gnu::may_alias]] = std::uint64_t;

/// A tensor at one size. Each row lies wherever the arena put it, and holds a line for each block:
///
///     block 0: [left margin][pixel 0: 8 channels][pixel 1] ... [right margin][spare]
///     block 1: ...
///
/// The margins and `padding_row` hold the zero point, so that filters need no code for edges.
struct Plane {
  int height = 0;
  int width = 0;
  int blocks = 0;
  int left_margin = 0;  ///< In pixels.
  int right_margin = 0;
  int line_bytes = 0;
  std::int8_t zero_point = 0;
  std::vector<std::int8_t*> rows;  ///< Each points at pixel 0 of block 0.
  std::int8_t* padding_row = nullptr;

  std::size_t row_bytes() const { return static_cast<std::size_t>(line_bytes) * blocks; }
  std::int8_t* line(int y, int block) const { return rows[y] + static_cast<std::ptrdiff_t>(block) * line_bytes; }
};

/// A plane for each tensor, with no rows yet. Throws ModelError if the graph cannot run at this size.
std::vector<Plane> lay_out(const Graph& graph, int width, int height);

/// How far before the input's edge a node's first window starts.
int padding_before(const Node& node, const Axis& axis, int input_size);

struct RowRange {
  int begin;
  int end;
};

/// The rows of one of its inputs that a node reads for its output row `y`.
RowRange rows_read(const Node& node, std::size_t input_index, const std::vector<Plane>& planes, int y);

}  // namespace thermocount::engine
