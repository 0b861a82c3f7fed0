#pragma once

#include "engine/network.h"
#include "vision/decode.h"

namespace thermocount::pipeline {

/// One of our engine's outputs, as `Pipeline::finish` takes it.
inline vision::Tensor tensor_of(const engine::TensorView& output) {
  return {output.data,
          nullptr,
          output.height,
          output.width,
          output.channels,
          output.channels,
          output.width * output.channels,
          output.scale,
          output.zero_point};
}

}  // namespace thermocount::pipeline
