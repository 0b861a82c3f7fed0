#include "engine/network.h"

#include <algorithm>

#include "engine/arena.h"
#include "engine/operator.h"

namespace thermocount::engine {
namespace {

constexpr std::size_t kLargestOutputs = 256 << 20;

const KernelSet& kernel_set(Kernels kernels) {
  if (kernels == Kernels::kPlain) return kPlainKernels;
#ifdef __ARM_NEON
  return kNeonKernels;
#else
  throw ModelError("This processor has no NEON.");
#endif
}

/// Kernels overrun the right margin, and rows share memory, so margins are written with every row.
void fill_margins(const Plane& plane, int y) {
  const Pixel zeros = static_cast<std::uint8_t>(plane.zero_point) * 0x0101010101010101U;
  const auto fill = [zeros, row = reinterpret_cast<Pixel*>(plane.rows[y]), step = plane.line_bytes / kLanes,
                     blocks = plane.blocks](int x) {
    Pixel* at = row + x;
    for (int left = blocks; left > 0; --left, at += step) *at = zeros;
  };
  for (int x = -plane.left_margin; x < 0; ++x) fill(x);
  for (int x = 0; x < plane.right_margin; ++x) fill(plane.width + x);
}

}  // namespace

struct Network::Plan {
  Plan(const Model& source, int width, int height, const KernelSet& kernels)
      : model(source),
        planes(lay_out(model.graph(), width, height)),
        stages(schedule(model.graph(), planes)),
        arena(place_rows(model.graph(), stages, planes)) {
    const Graph& graph = model.graph();
    std::vector<TensorView> views(graph.tensors.size());
    for (const Node& node : graph.nodes) {
      if (node.op == Op::kImport || node.op == Op::kExport) views[node.output] = make_view(node.output);
      operators.push_back(make({node, graph.tensors, planes, kernels}, views[node.output].data));
      output_planes.push_back(&planes[node.output]);
    }
    input = views[graph.nodes.front().output];
    for (const int output : graph.outputs) outputs.push_back(views[output]);
    for (const Stage& stage : stages) layers.push_back(describe(stage, kernels));
  }

  TensorView make_view(int index) {
    const Tensor& tensor = model.graph().tensors[index];
    TensorView view{tensor.name,     nullptr,      planes[index].height, planes[index].width,
                    tensor.channels, tensor.scale, tensor.zero_point};
    dense_bytes += view.size();
    if (dense_bytes > kLargestOutputs) throw ModelError("The model's input and outputs need more than 256 MB.");
    view.data = dense.emplace_back(view.size() + kLanes).data();
    return view;
  }

  static std::unique_ptr<Operator> make(const Binding& binding, std::int8_t* dense) {
    switch (binding.node.op) {
      case Op::kImport:
      case Op::kExport:
        return make_boundary(binding, dense);
      case Op::kDense:
      case Op::kDepthwise:
        return make_filter(binding);
      case Op::kPad:
      case Op::kResize:
      case Op::kConcatenate:
      case Op::kSlice:
        return make_copy(binding);
      case Op::kAttention:
        return make_attention(binding);
      default:
        return make_arithmetic(binding);
    }
  }

  Layer describe(const Stage& stage, const KernelSet& kernels) const {
    const Graph& graph = model.graph();
    Layer layer;
    for (int i = stage.first_node; i < stage.end_node; ++i) {
      const Node& node = graph.nodes[i];
      layer.kernel += (i == stage.first_node ? "" : " + ") + operators[i]->name();
      layer.output = graph.tensors[node.output].name;
      layer.height = planes[node.output].height;
      layer.width = planes[node.output].width;
      layer.channels = graph.tensors[node.output].channels;
      layer.macs += static_cast<std::int64_t>(node.weights.size()) * layer.height * layer.width;
      layer.expected_cycles += expected_cycles({node, graph.tensors, planes, kernels}, *operators[i]);
    }
    return layer;
  }

  Model model;
  std::vector<Plane> planes;
  std::vector<Stage> stages;
  AlignedBytes arena;
  std::vector<AlignedBytes> dense;  ///< Behind the input and the outputs.
  std::size_t dense_bytes = 0;
  std::vector<std::unique_ptr<Operator>> operators;  ///< By node.
  std::vector<const Plane*> output_planes;           ///< By node.
  TensorView input;
  std::vector<TensorView> outputs;
  std::vector<Layer> layers;
};

Network::Network(const Model& model, int width, int height, Kernels kernels)
    : plan_(std::make_unique<Plan>(model, width, height, kernel_set(kernels))) {}

Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() = default;

const TensorView& Network::input() const { return plan_->input; }
const std::vector<TensorView>& Network::outputs() const { return plan_->outputs; }
const std::vector<Layer>& Network::layers() const { return plan_->layers; }

const TensorView& Network::output(std::string_view name) const {
  const auto found =
      std::find_if(outputs().begin(), outputs().end(), [&](const TensorView& view) { return view.name == name; });
  if (found == outputs().end()) throw ModelError("The model has no output \"" + std::string(name) + "\".");
  return *found;
}

void Network::run_layer(std::size_t index) {
  const Plan& plan = *plan_;
  for (const Step step : plan.stages.at(index).steps) {
    plan.operators[step.node]->run(step.y);
    const Plane& plane = *plan.output_planes[step.node];
    if (plane.left_margin + plane.right_margin > 0) fill_margins(plane, step.y);
  }
}

void Network::run() {
  for (std::size_t i = 0; i < plan_->stages.size(); ++i) run_layer(i);
}

}  // namespace thermocount::engine
