#include "vision/company.h"

#include <algorithm>

#include "vision/suppress.h"

namespace thermocount::vision {
namespace {

// Surer boxes stay as they are, so a post in a crowd is still doubtful enough to be found a fixture.
constexpr float kMostDoubtful = 0.6F;
constexpr float kHalfCrowded = 4;  // About a dozen people.

float company_in(const std::vector<Detection>& detections, int class_index) {
  float company = 0;
  for (const Detection& detection : detections) {
    const float excess = detection.confidence - kLeastDoubtful;
    if (detection.class_index == class_index && excess > 0) company += excess * excess;
  }
  return company;
}

}  // namespace

void weigh_by_company(std::vector<Detection>& detections, const CompanyRule& rule) {
  const float company = company_in(detections, rule.class_index);
  const float factor = rule.alone + (rule.crowded - rule.alone) * company / (company + kHalfCrowded);
  // In a packed crowd most doubtful boxes straddle two people, whom the density map counts better.
  const auto left_alone = factor > 1 ? parts_among(detections) : std::vector<uint8_t>(detections.size());
  for (size_t i = 0; i < detections.size(); ++i) {
    float& confidence = detections[i].confidence;
    const float above = factor * (confidence - kLeastDoubtful);
    const float below = kMostDoubtful - confidence;
    if (above <= 0 || below <= 0 || detections[i].class_index != rule.class_index || left_alone[i] != 0) continue;
    confidence = kLeastDoubtful + (kMostDoubtful - kLeastDoubtful) * above / (above + below);
  }
  if (!std::is_sorted(detections.begin(), detections.end(), is_surer)) {
    std::stable_sort(detections.begin(), detections.end(), is_surer);
  }
}

}  // namespace thermocount::vision
