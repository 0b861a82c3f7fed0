#include "pipeline/ground_grid.h"

#include <cmath>

#include "analytics/ground.h"

namespace thermocount::pipeline {
namespace {

using vision::Point;

constexpr int kSamples = 32;
constexpr int kPiecesPerLine = 256;
constexpr float kMostLines = 60;
constexpr float kCoarsestMetresPerPixel = 0.3F;  // Beyond this the lines would run together.

std::optional<Point> drawable_place(const analytics::GroundPlane& ground, Point pixel) {
  const auto place = ground.locate(pixel);
  if (!place || place->metres_per_pixel > kCoarsestMetresPerPixel) return std::nullopt;
  return place->metres;
}

/// The stretch of a straight line on the ground that can be drawn, in fractions of the picture.
std::optional<std::array<Point, 2>> visible_part(const analytics::GroundPlane& ground, vision::Size picture, Point from,
                                                 Point to) {
  std::optional<std::array<Point, 2>> ends;
  for (int piece = 0; piece <= kPiecesPerLine; ++piece) {
    const auto pixel = ground.to_pixel(from + (to - from) * (static_cast<float>(piece) / kPiecesPerLine));
    if (!pixel || !drawable_place(ground, *pixel)) continue;
    const Point at{pixel->x / static_cast<float>(picture.width), pixel->y / static_cast<float>(picture.height)};
    if (at.x < 0 || at.x > 1 || at.y < 0 || at.y > 1) continue;
    ends = {ends ? ends->front() : at, at};
  }
  return ends;
}

}  // namespace

GroundGrid ground_grid(const Site& site, vision::Size picture) {
  GroundGrid grid;
  const auto ground = analytics::GroundPlane::from(site.ground, picture);
  if (!ground) return grid;
  vision::Box seen{1e9F, 1e9F, -1e9F, -1e9F};
  for (int row = 0; row <= kSamples; ++row) {
    for (int column = 0; column <= kSamples; ++column) {
      const Point fraction = Point{static_cast<float>(column), static_cast<float>(row)} * (1.F / kSamples);
      if (const auto at = drawable_place(*ground, to_pixels(fraction, picture))) {
        seen = {std::min(seen.left, at->x), std::min(seen.top, at->y), std::max(seen.right, at->x),
                std::max(seen.bottom, at->y)};
      }
    }
  }
  if (seen.width() <= 0) return grid;

  for (const float step : {1.F, 2.F, 5.F, 10.F, 20.F, 50.F, 100.F}) {
    grid.step_m = step;
    if (std::max(seen.width(), seen.height()) <= kMostLines * step) break;
  }
  const auto add_lines = [&](float least, float most, auto ends_at) {
    for (auto n = std::lround(std::ceil(least / grid.step_m)); static_cast<float>(n) * grid.step_m <= most; ++n) {
      const auto [from, to] = ends_at(static_cast<float>(n) * grid.step_m);
      if (const auto line = visible_part(*ground, picture, from, to)) grid.lines.push_back(*line);
    }
  };
  add_lines(seen.left, seen.right, [&](float x) { return std::pair(Point{x, seen.top}, Point{x, seen.bottom}); });
  add_lines(seen.top, seen.bottom, [&](float y) { return std::pair(Point{seen.left, y}, Point{seen.right, y}); });
  return grid;
}

}  // namespace thermocount::pipeline
