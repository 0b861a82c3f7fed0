#include "engine/arena.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "engine/kernels.h"
#include "engine/model.h"

namespace thermocount::engine {
namespace {

constexpr std::size_t kLargestArena = 512 << 20;
/// The last tile of the last line reads this far past it, at most.
constexpr std::size_t kOverrun = std::size_t{kNarrowTile + 1} * kLargestWindow * kLanes;

struct Slot {
  std::size_t offset = 0;
  std::size_t size = 0;
};

class Slots {
 public:
  Slot take_new(std::size_t bytes) {
    const Slot slot{end_, (bytes + AlignedBytes::kAlignment - 1) / AlignedBytes::kAlignment * AlignedBytes::kAlignment};
    if (slot.size > kLargestArena - end_) throw ModelError("The model needs more than 512 MB at this picture size.");
    end_ += slot.size;
    return slot;
  }

  Slot take(std::size_t bytes) {
    for (auto fit = free_.lower_bound(bytes); fit != free_.end() && fit->first / 2 <= bytes + AlignedBytes::kAlignment;
         ++fit) {
      if (fit->second.empty()) continue;
      const Slot slot{fit->second.back(), fit->first};
      fit->second.pop_back();
      return slot;
    }
    return take_new(bytes);
  }

  void give_back(Slot slot) { free_[slot.size].push_back(slot.offset); }
  std::size_t end() const { return end_; }

 private:
  std::map<std::size_t, std::vector<std::size_t>> free_;  ///< Offsets by size.
  std::size_t end_ = 0;
};

struct Row {
  Slot slot;
  int reads_left = 0;
};

using Rows = std::vector<std::vector<Row>>;  // By tensor, then from the top.

template <typename Visit>
void for_each_row_read(const Node& node, int y, const std::vector<Plane>& planes, Rows& rows, Visit visit) {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const RowRange range = rows_read(node, i, planes, y);
    for (int row = range.begin; row < range.end; ++row) visit(rows[node.inputs[i]][row]);
  }
}

Rows assign_slots(const Graph& graph, const std::vector<Stage>& stages, const std::vector<Plane>& planes,
                  Slots& slots) {
  Rows rows;
  rows.reserve(planes.size());
  for (const Plane& plane : planes) rows.emplace_back(plane.height);
  for (const Stage& stage : stages) {
    for (const Step step : stage.steps) {
      for_each_row_read(graph.nodes[step.node], step.y, planes, rows, [](Row& row) { ++row.reads_left; });
    }
  }
  for (const Stage& stage : stages) {
    for (const Step step : stage.steps) {
      const Node& node = graph.nodes[step.node];
      if (node.op != Op::kExport) {
        Row& written = rows[node.output][step.y];
        written.slot = slots.take(planes[node.output].row_bytes());
        if (written.reads_left == 0) slots.give_back(written.slot);
      }
      for_each_row_read(node, step.y, planes, rows, [&](Row& row) {
        if (--row.reads_left == 0) slots.give_back(row.slot);
      });
    }
  }
  return rows;
}

}  // namespace

AlignedBytes place_rows(const Graph& graph, const std::vector<Stage>& stages, std::vector<Plane>& planes) {
  Slots slots;
  const Rows rows = assign_slots(graph, stages, planes, slots);

  std::map<std::int8_t, Slot> padding;  // One row for each zero point.
  for (const Node& node : graph.nodes) {
    if (!node.same_padding || node.y.window == 1) continue;
    const Plane& input = planes[node.inputs.front()];
    padding[input.zero_point].size = std::max(padding[input.zero_point].size, input.row_bytes());
  }
  for (auto& [zero_point, slot] : padding) slot = slots.take_new(slot.size);

  AlignedBytes arena(slots.end() + kOverrun);
  for (const auto& [zero_point, slot] : padding) std::memset(arena.data() + slot.offset, zero_point, slot.size);
  for (std::size_t i = 0; i < planes.size(); ++i) {
    Plane& plane = planes[i];
    std::int8_t* const first_pixel = arena.data() + static_cast<std::ptrdiff_t>(plane.left_margin) * kLanes;
    for (const Row& row : rows[i]) plane.rows.push_back(first_pixel + row.slot.offset);
    plane.padding_row = first_pixel + padding[plane.zero_point].offset;
  }
  return arena;
}

}  // namespace thermocount::engine
