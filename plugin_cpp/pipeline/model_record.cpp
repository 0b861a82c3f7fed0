#include "pipeline/model_record.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace thermocount::pipeline {
namespace {

constexpr int kVersion = 4;
constexpr double kMostCompanyFactor = 100;

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument("The model's record " + otherwise + ".");
}

int whole(const nlohmann::json& object, const char* key, int least, int most) {
  const auto value = object.at(key).get<double>();
  require(value >= least && value <= most, std::string("has an impossible ") + key);
  return static_cast<int>(value);
}

vision::Head read_head(const nlohmann::json& entry) {
  vision::Head head;
  head.stride = whole(entry, "stride", 1, 256);
  const nlohmann::json& type = entry.at("type");
  if (type == "distances") {
    head.type = vision::HeadType::kDistances;
  } else if (type == "anchor") {
    head.type = vision::HeadType::kAnchor;
    head.anchor = {entry.at("anchor").at(0).get<float>(), entry.at("anchor").at(1).get<float>()};
  } else {
    require(type == "centre", "has a kind of head that this release cannot decode");
  }
  return head;
}

vision::CompanyRule read_company(const nlohmann::json& entry, const ModelRecord& record) {
  const auto factor = [&](const char* key) {
    const auto value = entry.at(key).get<double>();
    require(value >= 1 / kMostCompanyFactor && value <= kMostCompanyFactor, "has an impossible company");
    return static_cast<float>(value);
  };
  return {record.class_indices({"person"}).front(), factor("alone"), factor("crowded")};
}

ModelRecord read(const nlohmann::json& root) {
  require(whole(root, "version", 1, INT32_MAX) <= kVersion, "is of a later release. Update ThermoCount");
  ModelRecord record;
  root.at("classes").get_to(record.classes);
  root.at("reported").get_to(record.reported);
  record.input = {whole(root, "pixel_budget", 1, 1 << 24), whole(root, "stride", 1, 256),
                  static_cast<uint8_t>(whole(root.at("input"), "pad", 0, 255))};
  if (root.contains("pixel_floor")) record.input.pixel_floor = whole(root, "pixel_floor", 0, 1 << 24);
  const auto confidence = root.at("confidence").get<double>();
  require(confidence > 0 && confidence < 1, "has an impossible confidence");
  record.confidence = static_cast<float>(confidence);
  for (const auto& head : root.at("heads")) {
    record.levels.push_back(read_head(head));
    record.outputs.push_back(head.at("scores").get<std::string>());
    record.outputs.push_back(head.at("boxes").get<std::string>());
  }
  if (const auto density = root.find("density"); density != root.end()) {
    const nlohmann::json& point = density->at("point");
    require(point == "feet" || point == "head", "has a kind of density map that this release cannot decode");
    record.density = {whole(*density, "stride", 1, 256), density->at("log").get<bool>(), point == "head"};
    record.outputs.push_back(density->at("tensor").get<std::string>());
  }
  if (root.contains("company")) record.company = read_company(root.at("company"), record);
  require(!record.outputs.empty() && !record.classes.empty(), "lists no head or no class");
  record.class_indices(record.reported);
  return record;
}

void require_outputs(size_t listed, size_t given) {
  if (given != listed) require(false, "lists " + std::to_string(listed) + " outputs, not " + std::to_string(given));
}

}  // namespace

std::vector<vision::Detection> ModelRecord::detections(const std::vector<vision::Tensor>& tensors,
                                                       const vision::Layout& layout, const std::vector<int>& wanted,
                                                       float min_confidence) const {
  require_outputs(outputs.size(), tensors.size());
  std::vector<vision::Head> heads = levels;
  for (size_t i = 0; i < heads.size(); ++i) {
    heads[i].scores = tensors[2 * i];
    heads[i].boxes = tensors[2 * i + 1];
  }
  if (!company) return vision::decode(heads, layout, wanted, min_confidence);
  auto found = vision::decode(heads, layout, wanted, std::min(min_confidence, vision::kLeastDoubtful));
  vision::weigh_by_company(found, *company);
  while (!found.empty() && found.back().confidence < min_confidence) found.pop_back();
  return found;
}

vision::DensityMap ModelRecord::density_map(const std::vector<vision::Tensor>& tensors,
                                            const vision::Layout& layout) const {
  vision::DensityMap map;
  map.lacking = !density;
  if (!density) return map;
  require_outputs(outputs.size(), tensors.size());
  map = vision::decode_density(tensors.back(), *density, layout);
  map.alone = levels.empty();
  return map;
}

std::vector<int> ModelRecord::class_indices(const std::vector<std::string>& names) const {
  std::vector<int> indices;
  for (const std::string& name : names) {
    const auto found = std::find(classes.begin(), classes.end(), name);
    if (found == classes.end()) {
      throw std::invalid_argument("The model has no class " + nlohmann::json(name).dump() + ". It has " +
                                  nlohmann::json(classes).dump() + ".");
    }
    const auto index = static_cast<int>(found - classes.begin());
    if (std::count(indices.begin(), indices.end(), index) == 0) indices.push_back(index);
  }
  return indices;
}

ModelRecord parse_model_record(std::string_view text) {
  try {
    return read(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception&) {
    throw std::invalid_argument("The model's \"thermocount\" record is missing or damaged. Export the model again.");
  }
}

}  // namespace thermocount::pipeline
