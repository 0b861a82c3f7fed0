#include "app/detector.h"

#include <chrono>
#include <cstring>

#include "pipeline/engine_tensor.h"
#include "service/files.h"

namespace thermocount::app {
namespace {

std::string read_part(const std::filesystem::path& path) {
  auto bytes = service::read_file(path);
  if (!bytes) throw std::runtime_error(path.filename().string() + " is missing");
  return std::move(*bytes);
}

}  // namespace

Detector::Detector(const std::filesystem::path& package) {
  try {
    model_.emplace(read_part(package / "model/model.json"), read_part(package / "model/detector.tflite"));
    record_ = pipeline::parse_model_record(model_->record_json());
  } catch (const std::exception& error) {
    throw std::runtime_error(std::string("The model cannot be used, so install the package again: ") + error.what());
  }
}

Detector::Result Detector::process(pipeline::Pipeline& pipeline, const pipeline::Capture& capture) {
  auto began = std::chrono::steady_clock::now();
  const pipeline::NetworkInput input = pipeline.prepare(capture);
  if (input.needed) {
    if (!network_ || input.size != vision::Size{network_->input().width, network_->input().height}) {
      // Planning happens once for each size, so it is no part of a frame's time.
      const auto before = std::chrono::steady_clock::now();
      plan_for(input.size);
      began += std::chrono::steady_clock::now() - before;
    }
    std::memcpy(network_->input().data, input.data, network_->input().size());
    network_->run();
  }
  Result result{pipeline.finish(outputs_), input.needed};
  result.events.frame.extime_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return result;
}

void Detector::plan_for(vision::Size size) {
  network_.reset();
  outputs_.clear();
  engine::Network network(*model_, size.width, size.height);
  if (network.input().channels != 1) throw engine::ModelError("The model must take one grey channel.");
  for (const std::string& name : record_.outputs) outputs_.push_back(pipeline::tensor_of(network.output(name)));
  network_ = std::move(network);
}

}  // namespace thermocount::app
