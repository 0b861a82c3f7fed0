#include "analytics/ground.h"

#include <doctest/doctest.h>

#include <cmath>

#include "analytics/polygon.h"

using namespace thermocount::analytics;

namespace {

constexpr Size kPicture{384, 288};

void check_near(Point actual, Point expected) {
  CHECK(std::hypot(actual.x - expected.x, actual.y - expected.y) < 0.01);
}

}  // namespace

TEST_CASE("four points map to their metres, and the diagonals cross in the middle") {
  const GroundPoints points{{{0.1F, 0.9F}, {0.9F, 0.9F}, {0.7F, 0.3F}, {0.3F, 0.3F}},
                            {{0, 0}, {12, 0}, {12, 20}, {0, 20}}};
  const GroundPlane ground = *GroundPlane::from(points, kPicture);
  Polygon corners;
  for (size_t i = 0; i < 4; ++i) {
    check_near(ground.locate(corners.emplace_back(to_pixels(points.image[i], kPicture)))->metres, points.metres[i]);
  }
  check_near(ground.locate({192, 144})->metres, {6, 10});
  check_near(*ground.to_pixel({6, 10}), {192, 144});
  CHECK(*ground.area_m2(corners) == doctest::Approx(240).epsilon(1e-3));
}

TEST_CASE("a camera 10 m up and tilted by 45 degrees looks at a spot 10 m away") {
  const GroundPlane ground = *GroundPlane::from(CameraPose{10, 45, 90}, kPicture);
  check_near(ground.locate({192, 144})->metres, {0, 10});
  check_near(ground.locate({384, 144})->metres, {14.142F, 10});
}

TEST_CASE("six points from a pose give that pose's plane") {
  const GroundPlane truth = *GroundPlane::from(CameraPose{6, 30, 50}, kPicture);
  GroundPoints points{{{0.1F, 0.9F}, {0.5F, 0.9F}, {0.9F, 0.9F}, {0.8F, 0.3F}, {0.2F, 0.2F}, {0.5F, 0.5F}}, {}};
  for (const Point& point : points.image) points.metres.push_back(truth.locate(to_pixels(point, kPicture))->metres);
  check_near(GroundPlane::from(points, kPicture)->locate({300, 200})->metres, truth.locate({300, 200})->metres);
}

TEST_CASE("nothing is located at, above or just below the horizon") {
  const GroundPlane ground = *GroundPlane::from(CameraPose{4, 0, 50}, kPicture);
  for (const float y : {0.F, 144.F, 145.F, 170.F}) CHECK_FALSE(ground.locate({192, y}));
  CHECK(ground.locate({192, 250}));
  CHECK_FALSE(ground.area_m2({{0, 100}, {100, 280}, {200, 280}}));
}

TEST_CASE("a region may be concave, and neighbours share out their common edge") {
  const Region ell({{0, 0}, {1, 0}, {1, 0.5F}, {0.5F, 0.5F}, {0.5F, 1}, {0, 1}}, {100, 100});
  const Region rest({{0.5F, 0.5F}, {1, 0.5F}, {1, 1}, {0.5F, 1}}, {100, 100});
  CHECK(ell.contains({75, 25}));
  CHECK_FALSE(ell.contains({75, 75}));
  for (const Point edge : {Point{50, 75}, Point{75, 50}, Point{50, 50}})
    CHECK(ell.contains(edge) != rest.contains(edge));
}
