#pragma once

#include <filesystem>
#include <optional>

#include "engine/network.h"
#include "pipeline/pipeline.h"

namespace thermocount::app {

/// The package's model, on our engine.
class Detector {
 public:
  /// Throws std::runtime_error with one line if the model is missing or damaged.
  explicit Detector(const std::filesystem::path& package);

  const pipeline::ModelRecord& record() const { return record_; }

  struct Result {
    pipeline::Events events;  ///< With the execution time filled in.
    bool ran_network;
  };
  /// Takes one frame through the pipeline.
  Result process(pipeline::Pipeline& pipeline, const pipeline::Capture& capture);

 private:
  void plan_for(vision::Size size);

  std::optional<engine::Model> model_;
  pipeline::ModelRecord record_;
  std::optional<engine::Network> network_;
  std::vector<vision::Tensor> outputs_;
};

}  // namespace thermocount::app
