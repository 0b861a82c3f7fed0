#include "vision/decode.h"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <random>
#include <stdexcept>

#include "vision/suppress.h"

using namespace thermocount::vision;

namespace {

/// A stride-4 head for two classes, in steps of 1/16.
struct Outputs {
  static constexpr int kWidth = 96;
  static constexpr int kHeight = 72;
  std::vector<int8_t> scores = std::vector<int8_t>(size_t{kWidth} * kHeight * 2, -128);
  std::vector<int8_t> boxes = std::vector<int8_t>(size_t{kWidth} * kHeight * 4, 0);

  int8_t& score(int x, int y, int class_index = 0) { return scores[(y * kWidth + x) * 2 + class_index]; }

  void draw(int x, int y, int8_t logit, const std::array<int8_t, 4>& box, int class_index = 0) {
    score(x, y, class_index) = logit;
    std::copy(box.begin(), box.end(), &boxes[(y * kWidth + x) * size_t{4}]);
  }

  std::vector<Detection> decoded(Size picture = {384, 288}, const std::vector<int>& classes = {0, 1},
                                 float confidence = 0.5F) const {
    Head head;
    head.stride = 4;
    head.scores = {scores.data(), nullptr, kHeight, kWidth, 2, 2, kWidth * 2, 1.F / 16, 0};
    head.boxes = {boxes.data(), nullptr, kHeight, kWidth, 4, 4, kWidth * 4, 1.F / 16, 0};
    return decode({head}, plan_layout(picture, {384 * 288, 32, 128}), classes, confidence);
  }
};

}  // namespace

TEST_CASE("a peak becomes a box in the picture's own pixels") {
  Outputs outputs;
  outputs.draw(10, 20, 32, {4, -8, 16, 32}, 1);
  const auto found = outputs.decoded({768, 576});
  REQUIRE(found.size() == 1);
  CHECK(found[0].class_index == 1);
  CHECK(found[0].confidence == doctest::Approx(0.8808).epsilon(1e-3));
  CHECK(found[0].box.centre().x == doctest::Approx(86));
  CHECK(found[0].box.centre().y == doctest::Approx(160));
  CHECK(found[0].box.width() == doctest::Approx(8 * std::exp(1)));
  CHECK(found[0].box.height() == doctest::Approx(8 * std::exp(2)));
  CHECK(outputs.decoded({768, 576}, {0}).empty());
}

TEST_CASE("a box is the mean of its peak and its sure echoes") {
  Outputs outputs;
  outputs.draw(10, 20, 32, {0, 0, 16, 32});
  outputs.draw(11, 20, 30, {-12, 0, 0, 48});
  outputs.draw(9, 20, -8, {16, 0, 64, 64});
  const auto found = outputs.decoded({384, 288}, {0}, 0.25F);
  REQUIRE(found.size() == 1);
  CHECK(found[0].box.centre().x == doctest::Approx(42.5));
  CHECK(found[0].box.width() == doctest::Approx(4 * std::exp(0.5)));
  CHECK(found[0].box.height() == doctest::Approx(4 * std::exp(2.5)));
}

TEST_CASE("U11: 400 separate peaks are 400 people") {
  Outputs outputs;
  for (int i = 0; i < 400; ++i) outputs.score(i % 20 * 4, i / 20 * 3) = 40;
  CHECK(outputs.decoded().size() == 400);
}

TEST_CASE("cells side by side are two people if their boxes are apart, and one if they overlap") {
  Outputs outputs;
  outputs.draw(10, 20, 32, {-4, 0, 8, 28});
  outputs.draw(11, 20, 20, {4, 0, 8, 28});
  CHECK(outputs.decoded().size() == 2);
  outputs.draw(10, 20, 32, {-4, 0, 32, 48});
  outputs.draw(11, 20, 20, {4, 0, 32, 48});
  CHECK(outputs.decoded().size() == 1);
}

TEST_CASE("a faint slope is one box, at its top") {
  Outputs outputs;
  for (int x = 10; x < 20; ++x) outputs.score(x, 20) = static_cast<int8_t>(x - 50);
  const auto found = outputs.decoded({384, 288}, {0}, 0.02F);
  REQUIRE(found.size() == 1);
  CHECK(found[0].box.centre().x == doctest::Approx(78));
}

TEST_CASE("equal neighbours with one centre are one person, and the threshold is inclusive") {
  Outputs outputs;
  outputs.draw(0, 0, 0, {8, 8, 0, 0});
  outputs.draw(1, 0, 0, {-8, 8, 0, 0});
  outputs.draw(0, 1, 0, {8, -8, 0, 0});
  outputs.draw(1, 1, 0, {-8, -8, 0, 0});
  outputs.score(50, 50) = -1;
  CHECK(outputs.decoded().size() == 1);
}

TEST_CASE("nobody is found in the padding, and outputs must hold the classes") {
  Outputs outputs;
  outputs.score(93, 5) = 100;
  CHECK(outputs.decoded({360, 288}).empty());
  CHECK_THROWS_AS(outputs.decoded({384, 288}, {2}), std::invalid_argument);
}

TEST_CASE("a weak box in or around a better one is dropped, and a sure one or a neighbour is not") {
  std::vector<Detection> boxes{{{10, 10, 30, 70}, 0.9F}, {{14, 40, 26, 70}, 0.6F}, {{12, 10, 28, 35}, 0.4F},
                               {{0, 0, 50, 90}, 0.35F},  {{45, 10, 65, 70}, 0.3F}, {{12, 10, 28, 35}, 0.2F, 1}};
  suppress_weak_parts(boxes, 0.5F);
  REQUIRE(boxes.size() == 4);
  CHECK(boxes[1].confidence == 0.6F);
  CHECK(boxes[2].confidence == 0.3F);
}

TEST_CASE("a weak box astride a better one is dropped, and one that only touches it is not") {
  std::vector<Detection> boxes{{{20, 10, 40, 70}, 0.9F}, {{32, 10, 52, 70}, 0.4F}, {{4, 10, 24, 70}, 0.3F}};
  suppress_weak_parts(boxes, 0.5F);
  REQUIRE(boxes.size() == 2);
  CHECK(boxes[1].confidence == 0.3F);
}

TEST_CASE("suppression agrees with comparing every pair") {
  std::minstd_rand random(4);
  const auto up_to = [&](unsigned most) { return static_cast<float>(random() % (most * 16)) / 16; };
  for (const int count : {0, 1, 30, 600}) {
    std::vector<Detection> boxes;
    std::vector<float> expected;
    std::vector<Detection> kept;
    for (int i = 0; i < count; ++i) {
      const Point at{up_to(150), up_to(100)};
      const Box box{at.x, at.y, at.x + 4 + up_to(i % 9 == 0 ? 120 : 20), at.y + 10 + up_to(40)};
      boxes.push_back({box, static_cast<float>(count - i), i % 2});
      const bool doubled = std::any_of(kept.begin(), kept.end(), [&](const Detection& other) {
        const float shared = shared_area(box, other.box);
        return other.class_index == i % 2 && shared / (box.area() + other.box.area() - shared) > 0.5F;
      });
      if (!doubled) expected.push_back(kept.emplace_back(boxes.back()).confidence);
    }
    std::shuffle(boxes.begin(), boxes.end(), random);
    suppress_doubles(boxes);
    CHECK(std::equal(boxes.begin(), boxes.end(), expected.begin(), expected.end(),
                     [](const Detection& box, float confidence) { return box.confidence == confidence; }));
  }
}
