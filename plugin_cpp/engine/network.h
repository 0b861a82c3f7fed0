#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model.h"

namespace thermocount::engine {

/// Both sets give the same bytes. kNeon on a processor without NEON is a ModelError.
enum class Kernels { kPlain, kNeon };

#ifdef __ARM_NEON
inline constexpr Kernels kFastestKernels = Kernels::kNeon;
#else
inline constexpr Kernels kFastestKernels = Kernels::kPlain;
#endif

/// A dense height x width x channels tensor in a Network's memory: real = scale * (q - zero_point).
struct TensorView {
  std::string_view name;
  std::int8_t* data = nullptr;
  int height = 0;
  int width = 0;
  int channels = 0;
  float scale = 1;
  int zero_point = 0;

  std::size_t size() const { return static_cast<std::size_t>(height) * width * channels; }
};

/// One step of a run: an operator, or several that are fused.
struct Layer {
  std::string kernel;  ///< Such as "depthwise3x3/16 + dense1x1/16 + add"; /16 and /32 are the sums' bits.
  std::string output;  ///< The name of the tensor that it writes.
  int height = 0;
  int width = 0;
  int channels = 0;
  std::int64_t macs = 0;
  std::int64_t expected_cycles = 0;  ///< On a Cortex-A9, by formula: see cost.cpp.
};

/// A model planned for one input size: weights packed and all memory taken, so `run` allocates
/// nothing and cannot fail. For one thread at a time.
class Network {
 public:
  /// Throws ModelError if the model cannot run at this size.
  Network(const Model& model, int width, int height, Kernels kernels = kFastestKernels);
  Network(Network&&) noexcept;
  Network& operator=(Network&&) noexcept;
  ~Network();

  /// Fill this, then run. A run leaves it as it was, so padding need be written only once.
  const TensorView& input() const;

  void run();

  /// Valid, and free to overwrite, from one run to the next. In the model's order.
  const std::vector<TensorView>& outputs() const;
  /// Throws ModelError if no output has this name.
  const TensorView& output(std::string_view name) const;

  /// Running every layer in order is the same as `run`.
  const std::vector<Layer>& layers() const;
  void run_layer(std::size_t index);

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace thermocount::engine
