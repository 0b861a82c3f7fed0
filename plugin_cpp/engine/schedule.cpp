#include "engine/schedule.h"

#include <algorithm>
#include <limits>

namespace thermocount::engine {
namespace {

constexpr int kLongestStage = 10;

// A four-way cache of 32 KB starts to lose lines before it is full. Fitted to simulated misses.
constexpr double kFitsBytes = 26 * 1024;
constexpr double kThrashesBytes = 56 * 1024;

struct Cut {
  double traffic = std::numeric_limits<double>::infinity();
  int end = 0;  ///< Of the first stage.
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, const std::vector<Plane>& planes)
      : nodes_(graph.nodes),
        planes_(planes),
        writer_(planes.size()),
        last_reader_(planes.size(), INT32_MAX),
        rows_done_(nodes_.size()) {
    for (int i = 0; i < static_cast<int>(nodes_.size()); ++i) {
      writer_[nodes_[i].output] = i;
      for (const int input : nodes_[i].inputs) last_reader_[input] = i;
    }
  }

  std::vector<Stage> stages() {
    const int count = static_cast<int>(nodes_.size());
    std::vector<Cut> best(nodes_.size() + 1);  // For the nodes from each index on.
    best.back().traffic = 0;
    for (int first = count - 1; first >= 0; --first) {
      for (int end = first + 1; end <= std::min(count, first + kLongestStage); ++end) {
        const double total = traffic(first, end) + best[end].traffic;
        if (total < best[first].traffic) best[first] = {total, end};
      }
    }
    std::vector<Stage> stages;
    for (int first = 0; first < count; first = best[first].end) stages.push_back(interleave(first, best[first].end));
    return stages;
  }

 private:
  int height(int node) const { return planes_[nodes_[node].output].height; }
  bool leaves(int node, int end) const { return last_reader_[nodes_[node].output] >= end; }

  /// An estimate of the bytes that a stage fetches into the cache.
  double traffic(int first, int end) const {
    double always = 0;
    double when_thrashing = 0;
    double working_set = 0;
    std::vector<int> seen;
    for (int i = first; i < end; ++i) {
      const Node& node = nodes_[i];
      const auto weights = static_cast<double>(node.weights.size());
      working_set += weights;
      when_thrashing += weights * height(i);
      for (std::size_t j = 0; j < node.inputs.size(); ++j) {
        const int input = node.inputs[j];
        const auto row_bytes = static_cast<double>(planes_[input].row_bytes());
        const int window = j == 0 ? node.y.window : 1;
        when_thrashing += row_bytes * window * height(i);
        if (std::find(seen.begin(), seen.end(), input) != seen.end()) continue;
        seen.push_back(input);
        working_set += row_bytes * window;
        if (writer_[input] < first) always += row_bytes * planes_[input].height;
      }
      if (leaves(i, end) && node.op != Op::kExport) {
        const auto row_bytes = static_cast<double>(planes_[node.output].row_bytes());
        working_set += row_bytes;
        always += row_bytes * height(i);
      }
    }
    return always + when_thrashing * std::clamp((working_set - kFitsBytes) / (kThrashesBytes - kFitsBytes), 0.0, 1.0);
  }

  /// Advances whichever result of the stage is furthest behind; the other nodes run only on demand.
  Stage interleave(int first, int end) {
    Stage stage{first, end, {}};
    while (true) {
      int behind = -1;
      for (int i = first; i < end; ++i) {
        if (!leaves(i, end) || rows_done_[i] == height(i)) continue;
        if (behind < 0 || rows_done_[i] * height(behind) < rows_done_[behind] * height(i)) behind = i;
      }
      if (behind < 0) return stage;
      produce(behind, rows_done_[behind] + 1, stage.steps);
    }
  }

  void produce(int index, int rows, std::vector<Step>& steps) {
    const Node& node = nodes_[index];
    for (int& y = rows_done_[index]; y < rows; ++y) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        produce(writer_[node.inputs[i]], rows_read(node, i, planes_, y).end, steps);
      }
      steps.push_back({index, y});
    }
  }

  const std::vector<Node>& nodes_;
  const std::vector<Plane>& planes_;
  std::vector<int> writer_;       ///< By tensor.
  std::vector<int> last_reader_;  ///< By tensor.
  std::vector<int> rows_done_;    ///< By node.
};

}  // namespace

std::vector<Stage> schedule(const Graph& graph, const std::vector<Plane>& planes) {
  return Scheduler(graph, planes).stages();
}

}  // namespace thermocount::engine
