#include <doctest/doctest.h>

#include <stdexcept>

#include "vision/decode.h"

namespace thermocount::vision {
namespace {

constexpr int kCells = 4;
const Layout kLayout{{64, 64}, {64, 64}, {64, 64}};

/// An int8 output of 4x4 cells in steps of 1/8, all at -16.
struct Output {
  int channels;
  std::vector<int8_t> values = std::vector<int8_t>(static_cast<size_t>(kCells * kCells) * channels, INT8_MIN);

  void set(int x, int y, int channel, float real) {
    values.at((y * kCells + x) * channels + channel) = static_cast<int8_t>(real * 8);
  }
  Tensor view() const {
    return {values.data(), nullptr, kCells, kCells, channels, channels, kCells * channels, 0.125F, 0};
  }
};

void check_box(const Box& box, const Box& expected) {
  CHECK(box.left == doctest::Approx(expected.left).epsilon(0.001));
  CHECK(box.top == doctest::Approx(expected.top).epsilon(0.001));
  CHECK(box.right == doctest::Approx(expected.right).epsilon(0.001));
  CHECK(box.bottom == doctest::Approx(expected.bottom).epsilon(0.001));
}

TEST_CASE("each side of a distance head's box is the mean of its bins") {
  Output scores{1};
  Output boxes{4 * kDistanceBins};
  scores.set(2, 1, 0, 0);
  for (const int bin : {1, 2}) boxes.set(2, 1, bin, 10);
  boxes.set(2, 1, kDistanceBins + 1, 10);
  for (const int bin : {0, 1}) boxes.set(2, 1, 2 * kDistanceBins + bin, 10);
  boxes.set(2, 1, 3 * kDistanceBins + 2, 10);
  const auto found = decode({{16, scores.view(), boxes.view(), HeadType::kDistances}}, kLayout, {0}, 0.25F);
  REQUIRE(found.size() == 1);
  check_box(found[0].box, {16, 8, 48, 56});
}

TEST_CASE("an anchor head weighs the class by the objectness, and keeps neighbours apart") {
  Output scores{2};
  Output boxes{4};
  for (const int x : {1, 2, 3}) {
    scores.set(x, 1, 0, x == 3 ? -1 : 0);
    scores.set(x, 1, 1, 0);
    for (int channel = 0; channel < 4; ++channel) boxes.set(x, 1, channel, 0);
  }
  const auto found = decode({{16, scores.view(), boxes.view(), HeadType::kAnchor, {10, 30}}}, kLayout, {0}, 0.2F);
  REQUIRE(found.size() == 2);
  CHECK(found[0].confidence == doctest::Approx(0.25));
  check_box(found[0].box, {19, 9, 29, 39});
}

TEST_CASE("tensors of another type of head are refused") {
  const Output scores{1};
  const Output boxes{4};
  for (const HeadType type : {HeadType::kDistances, HeadType::kAnchor}) {
    CHECK_THROWS_AS(decode({{16, scores.view(), boxes.view(), type}}, kLayout, {0}, 0.25F), std::invalid_argument);
  }
}

}  // namespace
}  // namespace thermocount::vision
