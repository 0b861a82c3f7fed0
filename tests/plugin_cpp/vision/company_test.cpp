#include "vision/company.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

using namespace thermocount::vision;

namespace {

constexpr CompanyRule kRule{0, 0.5F, 4};
constexpr int kDoubtful = 1;

Box place(int number) { return {30.F * static_cast<float>(number), 0, 30.F * static_cast<float>(number) + 10, 30}; }

/// What becomes of one doubtful box among sure ones that stand apart.
float weighed(Detection doubtful, int others, int their_class = 0) {
  std::vector<Detection> boxes;
  boxes.reserve(others + 1);
  for (int number = 1; number <= others; ++number) boxes.push_back({place(number), 0.9F, their_class});
  doubtful.id = kDoubtful;
  boxes.push_back(doubtful);
  weigh_by_company(boxes, kRule);
  return std::find_if(boxes.begin(), boxes.end(), [](const Detection& box) { return box.id == kDoubtful; })->confidence;
}

}  // namespace

TEST_CASE("a doubtful box falls where it is alone, and rises with each sure one") {
  const Detection doubtful{place(0), 0.4F};
  // By the formula in docs/models.md.
  CHECK(weighed(doubtful, 0) == doctest::Approx(0.3394).epsilon(0.001));
  CHECK(weighed(doubtful, 40) == doctest::Approx(0.5093).epsilon(0.001));
  for (int others = 0; others < 20; ++others) CHECK(weighed(doubtful, others) < weighed(doubtful, others + 1));
}

TEST_CASE("a crowd raises neither a faint box, nor one astride a better, nor another class") {
  CHECK(weighed({place(0), kLeastDoubtful}, 40) == kLeastDoubtful);
  CHECK(weighed({{34, 0, 44, 30}, 0.4F}, 40) == 0.4F);
  CHECK(weighed({place(0), 0.4F, 1}, 40) == 0.4F);
}

TEST_CASE("a sure box is the same alone and in a crowd") {
  for (const int others : {0, 40}) CHECK(weighed({place(0), 0.61F}, others) == 0.61F);
}

TEST_CASE("other classes are no company") { CHECK(weighed({place(0), 0.4F}, 40, 1) == weighed({place(0), 0.4F}, 0)); }

TEST_CASE("weighed boxes are best first, with confidences up to 1") {
  std::minstd_rand random(3);
  std::uniform_real_distribution<float> share(0, 1);
  for (int count = 0; count < 200; ++count) {
    std::vector<Detection> boxes{{place(0), 1}};
    for (int number = 0; number < count; ++number) {
      const float x = 300 * share(random);
      const float y = 200 * share(random);
      boxes.push_back({{x, y, x + 10, y + 30}, share(random), number % 2});
    }
    std::sort(boxes.begin(), boxes.end(), is_surer);
    weigh_by_company(boxes, kRule);
    REQUIRE(std::is_sorted(boxes.begin(), boxes.end(), is_surer));
    REQUIRE(boxes.front().confidence <= 1);
    REQUIRE(boxes.front().confidence > 0.999F);
  }
}
