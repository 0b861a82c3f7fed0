#include "analytics/fixtures.h"

#include <doctest/doctest.h>

#include <random>

using namespace thermocount;
using namespace thermocount::analytics;

namespace {

/// Bare ground beside a warm wall, with one warm shape on it, seen once a second.
struct Corner {
  Fixtures fixtures;
  std::chrono::seconds time{0};
  std::minstd_rand noise{1};
  int shape_x = 10;
  float warmth = 80;
  float gain = 1;

  /// In how many of the frames the shape counted.
  int counted_in(int frames) {
    int counted = 0;
    for (; frames > 0; --frames, ++time) {
      vision::Picture thumbnail({24, 18});
      for (int y = 0; y < 18; ++y) {
        for (int x = 0; x < 24; ++x) {
          const bool on_shape = x >= shape_x && x < shape_x + 2 && y >= 5 && y < 12;
          const float grey = on_shape ? 60 + warmth : x > 17 ? 160.F : 60.F;
          thumbnail.row(y)[x] = static_cast<uint8_t>(grey * gain + static_cast<float>(noise() % 3));
        }
      }
      const auto left = static_cast<float>(4 * shape_x);
      std::vector<Detection> boxes(warmth > 40 ? 1 : 0, {{left, 20, left + 8, 48}, 0.55F});
      fixtures.take_out(CaptureTime(time), thumbnail, {96, 72}, boxes, 0.5F, 0.7F);
      counted += static_cast<int>(boxes.size());
    }
    return counted;
  }
};

}  // namespace

TEST_CASE("a post counts for ten seconds, and then not at any gain") {
  Corner corner;
  CHECK(corner.counted_in(60) == 10);
  for (const float gain : {0.6F, 1.4F}) {
    corner.gain = gain;
    CHECK(corner.counted_in(60) <= 2);
  }
}

TEST_CASE("a post that the sun warms over an hour never counts") {
  Corner corner;
  for (int minute = 0; minute < 60; ++minute) {
    corner.warmth = 1.5F * static_cast<float>(minute);
    REQUIRE(corner.counted_in(60) == 0);
  }
}

TEST_CASE("what arrives and keeps dead still counts for twenty minutes, but not for good") {
  Corner corner;
  corner.warmth = 0;
  corner.counted_in(3);
  corner.warmth = 80;
  CHECK(corner.counted_in(1200) == 1200);
  corner.counted_in(3600);
  CHECK(corner.counted_in(60) == 0);
}

TEST_CASE("someone who is there from the start and shifts now and then counts for hours") {
  Corner corner;
  for (int shift = 0; shift < 1200; ++shift) {
    corner.shape_x = 10 + shift % 3;
    const int counted = corner.counted_in(9);
    // Their first pose is the first background, which fades.
    if (shift % 3 != 0 || shift > 300) REQUIRE(counted == 9);
  }
}
