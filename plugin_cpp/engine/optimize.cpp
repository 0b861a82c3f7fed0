#include <algorithm>
#include <numeric>

#include "engine/graph.h"
#include "engine/kernels.h"
#include "engine/rounding.h"

namespace thermocount::engine {
namespace {

/// Who writes and who reads each tensor.
struct Uses {
  explicit Uses(Graph& graph) : writer(graph.tensors.size()), readers(graph.tensors.size()) {
    for (Node& node : graph.nodes) {
      writer[node.output] = &node;
      for (const int input : node.inputs) readers[input].push_back(&node);
    }
  }

  std::vector<Node*> writer;
  std::vector<std::vector<Node*>> readers;
};

bool is_unclamped(const Tensor& tensor) { return tensor.low == INT8_MIN && tensor.high == INT8_MAX; }

void drop_unused_nodes(Graph& graph) {
  std::vector<bool> used(graph.tensors.size());
  for (const int output : graph.outputs) used[output] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!used[node->output]) continue;
    for (const int input : node->inputs) used[input] = true;
  }
  const auto unused = [&](const Node& node) { return !used[node.output]; };
  graph.nodes.erase(std::remove_if(graph.nodes.begin(), graph.nodes.end(), unused), graph.nodes.end());
}

/// x * f(x), such as SiLU, is one lookup.
void tabulate_gates(Graph& graph) {
  const Uses uses(graph);
  for (Node& node : graph.nodes) {
    for (int side = 0; side < 2 && node.op == Op::kMultiply; ++side) {
      const Node& gate = *uses.writer[node.inputs[side]];
      if (gate.op != Op::kLookup || gate.inputs[0] != node.inputs[1 - side]) continue;
      const Tensor& input = graph.tensors[gate.inputs[0]];
      const Tensor& gated = graph.tensors[gate.output];
      const Tensor& output = graph.tensors[node.output];
      node.table = tabulate(output, [&](int q) {
        const int product = (q - input.zero_point) * (gate.table[q - INT8_MIN] - gated.zero_point);
        return static_cast<float>(product) * (input.scale * gated.scale / output.scale);
      });
      node.op = Op::kLookup;
      node.inputs = gate.inputs;
    }
  }
}

bool moves_values(Op op) {
  return op == Op::kMaxPool || op == Op::kPad || op == Op::kResize || op == Op::kConcatenate || op == Op::kSlice;
}

/// Stores 0..127 as -64..63, which halves the largest sum that a filter can reach. Tensors whose
/// values are only moved from one to the other shift together.
void centre_ranges(Graph& graph) {
  std::vector<int> family(graph.tensors.size());
  std::iota(family.begin(), family.end(), 0);
  const auto head = [&](int tensor) {
    while (family[tensor] != tensor) tensor = family[tensor] = family[family[tensor]];
    return tensor;
  };
  std::vector<Tensor> ranges = graph.tensors;
  for (const Node& node : graph.nodes) {
    if (!moves_values(node.op)) continue;
    Tensor& range = ranges[node.output];
    for (const int input : node.inputs) {
      range.low = std::min(range.low, ranges[head(input)].low);
      range.high = std::max(range.high, ranges[head(input)].high);
      family[head(input)] = node.output;
    }
  }
  for (Node& node : graph.nodes) {
    if (node.op == Op::kExport) continue;
    const Tensor& range = ranges[head(node.output)];
    Tensor& tensor = graph.tensors[node.output];
    tensor.shift = -((range.low + range.high + 1) >> 1);
    tensor.low += tensor.shift;
    tensor.high += tensor.shift;
    tensor.zero_point += tensor.shift;
    for (FilterChannel& channel : node.channels) channel.zero_point += tensor.shift;
  }
}

/// Where three tensors share a scale, an addition is one more instruction at the end of a dense filter.
void fuse_residuals(Graph& graph) {
  const Uses uses(graph);
  for (Node& node : graph.nodes) {
    for (int side = 0; side < 2 && node.op == Op::kAdd; ++side) {
      Node& filter = *uses.writer[node.inputs[side]];
      const int residual_index = node.inputs[1 - side];
      const Tensor& filtered = graph.tensors[filter.output];
      const Tensor& residual = graph.tensors[residual_index];
      const int output_index = node.output;
      const Tensor& output = graph.tensors[output_index];
      const bool fusable = filter.is_pointwise() && filter.inputs.size() == 1 &&
                           uses.readers[filter.output].size() == 1 && is_unclamped(filtered) && !node.broadcasts;
      const bool one_scale = filtered.scale == output.scale && residual.scale == output.scale &&
                             filtered.zero_point + residual.zero_point == output.zero_point;
      if (!fusable || !one_scale) continue;
      node = filter;
      node.inputs.push_back(residual_index);
      node.output = output_index;
    }
  }
}

bool only_exported(const Uses& uses, const Node& node) {
  const auto& readers = uses.readers[node.output];
  return !readers.empty() &&
         std::all_of(readers.begin(), readers.end(), [](const Node* reader) { return reader->op == Op::kExport; });
}

/// Two small heads on one input, such as scores and boxes, cost the same as one if they share a block.
void merge_heads(Graph& graph) {
  const Uses uses(graph);
  const auto is_head = [&](const Node& node) {
    return node.is_pointwise() && node.inputs.size() == 1 && is_unclamped(graph.tensors[node.output]) &&
           only_exported(uses, node);
  };
  for (const std::vector<Node*>& readers : uses.readers) {
    Node* first = nullptr;
    for (Node* head : readers) {
      if (!is_head(*head)) continue;
      if (first == nullptr || first->channels.size() + head->channels.size() > kLanes) {
        first = head;
        continue;
      }
      for (Node* exported : uses.readers[head->output]) {
        exported->inputs = {first->output};
        exported->first_channel = graph.tensors[first->output].channels;
      }
      graph.tensors[first->output].channels += graph.tensors[head->output].channels;
      first->weights.insert(first->weights.end(), head->weights.begin(), head->weights.end());
      first->channels.insert(first->channels.end(), head->channels.begin(), head->channels.end());
    }
  }
}

/// Heads and exports run right after their input is made, while its rows are in the cache.
void hoist_outputs(Graph& graph) {
  const Uses uses(graph);
  std::vector<std::size_t> place(graph.tensors.size());
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const bool hoisted = node.op == Op::kExport || (node.inputs.size() == 1 && only_exported(uses, node));
    place[node.output] = hoisted ? place[node.inputs[0]] : i;
  }
  std::stable_sort(graph.nodes.begin(), graph.nodes.end(),
                   [&](const Node& a, const Node& b) { return place[a.output] < place[b.output]; });
}

}  // namespace

void optimize(Graph& graph) {
  for (const auto pass : {tabulate_gates, centre_ranges, fuse_residuals, merge_heads, hoist_outputs}) {
    pass(graph);
    drop_unused_nodes(graph);
  }
}

}  // namespace thermocount::engine
