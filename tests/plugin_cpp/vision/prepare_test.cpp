#include "vision/prepare.h"

#include <doctest/doctest.h>

#include <cmath>
#include <stdexcept>

#include "vision/pictures.h"

using namespace thermocount::vision;

namespace {

const InputRule kRule{172032, 32, 128};

double mean_over(PictureView picture, double left, double top, double right, double bottom) {
  double sum = 0;
  for (int y = static_cast<int>(top); y < std::min<double>(bottom, picture.size.height); ++y) {
    for (int x = static_cast<int>(left); x < std::min<double>(right, picture.size.width); ++x) {
      sum += picture.row(y)[x] * (std::min(right, x + 1.0) - std::max(left, 1.0 * x)) *
             (std::min(bottom, y + 1.0) - std::max(top, 1.0 * y));
    }
  }
  return sum / ((right - left) * (bottom - top));
}

}  // namespace

TEST_CASE("shrinking gives the mean of the area that each pixel covers") {
  const std::pair<Size, Size> cases[] = {{{200, 150}, {140, 105}}, {{131, 67}, {33, 66}}, {{64, 64}, {16, 16}},
                                         {{7, 5}, {3, 2}},         {{65, 1}, {64, 1}},    {{9, 9}, {1, 1}}};
  for (const auto& [from, to] : cases) {
    const Picture padded = random_picture({from.width + 3, from.height}, 1);
    const PictureView source{padded.pixels.data(), from, padded.size.width};
    Picture result(to);
    Resizer(from, to).resize(source, result);
    const double across = 1.0 * from.width / to.width;
    const double down = 1.0 * from.height / to.height;
    double worst = 0;
    for (int y = 0; y < to.height; ++y) {
      for (int x = 0; x < to.width; ++x) {
        const double exact = mean_over(source, x * across, y * down, (x + 1) * across, (y + 1) * down);
        worst = std::max(worst, std::abs(result.row(y)[x] - exact));
      }
    }
    INFO(source.size.width);
    CHECK(worst < 2.5);
  }
}

TEST_CASE("enlarging runs straight between the pixels' middles, and holds the edges") {
  Picture ramps({21, 13});
  for (int y = 0; y < 13; ++y) {
    for (int x = 0; x < 21; ++x) ramps.row(y)[x] = static_cast<uint8_t>(7 * x + 9 * y);
  }
  for (const Size to : {Size{42, 26}, Size{24, 15}, Size{22, 13}}) {
    Picture result(to);
    Resizer(ramps.size, to).resize(ramps.view(), result);
    const auto place = [](int at, int from, int size) {
      return std::clamp((at + 0.5) * from / size - 0.5, 0.0, from - 1.0);
    };
    double worst = 0;
    for (int y = 0; y < to.height; ++y) {
      for (int x = 0; x < to.width; ++x) {
        const double exact = 7 * place(x, 21, to.width) + 9 * place(y, 13, to.height);
        worst = std::max(worst, std::abs(result.row(y)[x] - exact));
      }
    }
    CHECK(worst < 1.2);
  }
}

TEST_CASE("a picture under the floor is enlarged to it, at most twofold and within the budget") {
  const InputRule rule{172032, 32, 128, 384 * 288};
  CHECK(plan_layout({160, 120}, rule).content == Size{320, 240});
  CHECK(plan_layout({240, 320}, rule).content == Size{288, 384});
  CHECK(plan_layout({384, 288}, rule).content == Size{384, 288});
  CHECK(plan_layout({400, 300}, rule).content == Size{400, 300});
  CHECK(plan_layout({160, 120}, {256 * 192, 32, 128, 384 * 288}).content == Size{256, 192});
  CHECK(plan_layout({160, 120}, rule).to_picture({20, 40, 60, 240}).bottom == 120);
  CHECK(Preparer(rule).prepare(Picture({1, 1}, 7).view()).view().row(1)[1] == 7);
}

TEST_CASE("a picture within the budget is padded and otherwise untouched") {
  const Picture picture = random_picture({336, 250}, 2);
  Preparer preparer(kRule);
  const PictureView input = preparer.prepare(picture.view()).view();
  CHECK(input.size == Size{352, 256});
  CHECK(std::equal(input.row(249), input.row(249) + 336, picture.view().row(249)));
  CHECK(input.row(0)[336] == 128);
  CHECK(input.row(250)[0] == 128);
}

TEST_CASE("any size of picture keeps its shape and fits the budget") {
  std::minstd_rand random(3);
  for (int i = 0; i < 200; ++i) {
    const Size size{static_cast<int>(1 + random() % 4000), static_cast<int>(1 + random() % 4000)};
    const Layout layout = plan_layout(size, kRule);
    REQUIRE(layout.input.width * layout.input.height <= kRule.pixel_budget);
    REQUIRE(layout.input.width % 32 + layout.input.height % 32 == 0);
    REQUIRE(layout.content.width <= size.width);
    REQUIRE(std::abs(layout.content.width * size.height - layout.content.height * size.width) <=
            std::max(size.width, size.height));
  }
}

TEST_CASE("a smaller frame leaves nothing of the last one in the padding") {
  Preparer preparer(kRule);
  preparer.prepare(Picture({64, 64}, 255).view());
  CHECK(preparer.prepare(Picture({40, 40}, 0).view()).pixels.back() == 128);
  CHECK_THROWS_AS(preparer.prepare(Picture({0, 40}).view()), std::invalid_argument);
}

TEST_CASE("rotation is clockwise and moves whole pixels") {
  Picture picture({3, 2});
  picture.pixels = {1, 2, 3, 4, 5, 6};
  const auto turned = [&](int degrees) {
    Corrector corrector({degrees, {}});
    const PictureView view = corrector.correct(picture.view());
    return std::vector<uint8_t>(view.data, view.data + 6);
  };
  CHECK(turned(90) == std::vector<uint8_t>{4, 1, 5, 2, 6, 3});
  CHECK(turned(180) == std::vector<uint8_t>{6, 5, 4, 3, 2, 1});
  CHECK(turned(270) == std::vector<uint8_t>{3, 6, 2, 5, 1, 4});
}

TEST_CASE("the lens is sampled where the fisheye formula says, whatever the row stride") {
  const Lens lens{{101, 61}, 50, 52, 49, 31, 0, {0.1, -0.02, 0, 0}, 0.8};
  Corrector corrector({0, lens});
  for (const int stride : {101, 128}) {
    Picture ramp({stride, 61});
    for (int y = 0; y < 61; ++y) {
      for (int x = 0; x < 101; ++x) ramp.row(y)[x] = static_cast<uint8_t>(x + 2 * y);
    }
    const PictureView result = corrector.correct({ramp.pixels.data(), lens.size, stride});
    double worst = 0;
    for (int y = 0; y < 61; ++y) {
      for (int x = 0; x < 101; ++x) {
        const double a = (x - 49) / (50 * 0.8);
        const double b = (y - 31) / (52 * 0.8);
        const double angle = std::atan(std::hypot(a, b) + 1e-9);
        const double factor = (angle + 0.1 * std::pow(angle, 3) - 0.02 * std::pow(angle, 5)) / std::tan(angle);
        const double exact =
            std::clamp(50 * a * factor + 49, 0.0, 100.0) + 2 * std::clamp(52 * b * factor + 31, 0.0, 60.0);
        worst = std::max(worst, std::abs(result.row(y)[x] - exact));
      }
    }
    CHECK(worst < 1.05);
  }
}
