#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vision/company.h"
#include "vision/density.h"

namespace thermocount::pipeline {

/// What a model file says about itself, under the name "thermocount".
struct ModelRecord {
  std::vector<std::string> classes;
  std::vector<std::string> reported;
  vision::InputRule input;
  float confidence = 0;
  std::vector<vision::Head> levels;  ///< The heads, without their tensors.
  std::optional<vision::DensityRule> density;
  std::optional<vision::CompanyRule> company;
  /// Tensor names in the order that the functions below take: scores, then boxes, of each head; the density last.
  std::vector<std::string> outputs;

  /// As vision::decode gives them, weighed by their company if the model asks for that.
  std::vector<vision::Detection> detections(const std::vector<vision::Tensor>& tensors, const vision::Layout& layout,
                                            const std::vector<int>& wanted, float min_confidence) const;
  /// Empty for a model without one.
  vision::DensityMap density_map(const std::vector<vision::Tensor>& tensors, const vision::Layout& layout) const;
  /// Throws std::invalid_argument for a class that the model lacks.
  std::vector<int> class_indices(const std::vector<std::string>& names) const;
};

/// Throws std::invalid_argument with one line.
ModelRecord parse_model_record(std::string_view text);

}  // namespace thermocount::pipeline
