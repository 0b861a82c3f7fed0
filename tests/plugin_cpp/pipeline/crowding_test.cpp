#include <doctest/doctest.h>

#include <numeric>
#include <random>

#include "analytics/ground.h"
#include "pipeline/messages.h"
#include "pipeline/street.h"

using namespace thermocount;
using namespace thermocount::pipeline;
using vision::Box;
using vision::DensityMap;
using vision::Detection;
using vision::Point;

namespace {

constexpr int kColumns = 48;
constexpr int kRows = 36;
// 10 pixels are a metre.
constexpr const char* kFromAbove =
    R"("ground": {"image": [[0, 0], [1, 0], [1, 1], [0, 1]], "metres": [[0, 0], [38.4, 0], [38.4, 28.8], [0, 28.8]]})";
constexpr const char* kHalves = R"("zones": [{"name": "west", "polygon": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]},
  {"name": "east", "polygon": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}])";

std::string site_with(const std::string& keys, const std::string& more = "") {
  return "{" + keys + (more.empty() ? "" : ", " + more) + "}";
}

/// What a model would give.
struct View {
  std::vector<Detection> boxes;
  DensityMap map{{{kColumns, kRows}, {8, 8}}, false, false, std::vector<float>(size_t{kColumns} * kRows)};

  void add(Point at, bool boxed) {
    if (boxed) boxes.push_back(person(at.x, at.y));
    if (at.x < 0 || at.x >= 384 || at.y < 0 || at.y >= 288) return;
    map.people[static_cast<int>(at.y / 8) * kColumns + static_cast<int>(at.x / 8)] += 1;
  }

  /// Evenly over `area`, with a box for every nth; none for 0.
  View& crowd(const Box& area, int columns, int rows, int box_every) {
    for (int i = 0; i < columns * rows; ++i) {
      const int row = i / columns;
      const Point share{(static_cast<float>(i % columns) + 0.5F) / static_cast<float>(columns),
                        (static_cast<float>(row) + 0.5F) / static_cast<float>(rows)};
      add({area.left + share.x * area.width(), area.top + share.y * area.height()},
          box_every > 0 && i % box_every == 0);
    }
    return *this;
  }
};

Frame look(Street& street, const View& view, int frames = 1) {
  street.density = view.map;
  street.see(view.boxes, frames);
  return street.last;
}

Frame look(const std::string& site, const View& view) {
  Street street(site);
  return look(street, view);
}

PlaceLevel grid_of(const Street& street) { return street.scene.levels().places.back(); }

}  // namespace

TEST_CASE("a sparse scene has exactly its boxes' count, whatever noise and false mass the map has") {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 50; ++trial) {
    View view;
    for (int i = 0; i < trial / 2; ++i)
      view.add({static_cast<float>(random() % 384), static_cast<float>(random() % 288)}, true);
    for (float& people : view.map.people) people = people * (0.7F + static_cast<float>(random() % 60) / 100) + 0.001F;
    view.map.people[random() % view.map.people.size()] += 1.5F;
    const Frame frame = look("{}", view);
    REQUIRE(frame.count == trial / 2);
    REQUIRE(frame.count_from == CountSource::kBoxes);
  }
}

TEST_CASE("a crowd is counted by density and its neighbours by boxes, and nobody twice") {
  Street street(site_with(kHalves));
  const Frame frame = look(street, View().crowd({10, 100, 70, 160}, 12, 10, 3).crowd({340, 50, 380, 280}, 1, 5, 1), 8);
  CHECK(frame.count == 125);
  CHECK(frame.count_from == CountSource::kMixed);
  CHECK(frame.zones[0].people == 120);
  CHECK(frame.zones[1].people == 5);
  const Window window = street.finish();
  CHECK(window.people.max == 125);
  CHECK(window.zones[0].max == 120);
  CHECK(std::accumulate(window.heat_s.begin(), window.heat_s.end(), 0.) ==
        doctest::Approx(window.people.person_s).epsilon(0.01));
}

TEST_CASE("the count never jumps as people lose their boxes, and ends at the map's") {
  Street street("{}");
  View view = View().crowd({100, 100, 180, 180}, 5, 4, 1);
  int before = 20;
  for (int hidden = 1; hidden <= 400; ++hidden) {
    view.map.people[17 * kColumns + 17] += 0.1F;
    const int count = look(street, view).count.value_or(0);
    REQUIRE(count >= before);
    REQUIRE(count <= before + 1);
    before = count;
  }
  CHECK(before == 60);
  CHECK(street.last.count_from == CountSource::kDensity);
}

TEST_CASE("a crowd that no box bears out is not counted, and gives no all-clear either") {
  const Frame frame = look(site_with(kHalves), View().crowd({10, 100, 70, 160}, 15, 15, 0));
  CHECK(frame.count == 0);
  CHECK(frame.level == Level::kUnknown);
  CHECK(frame.zones[0].level == Level::kUnknown);
  CHECK(frame.zones[1].level == Level::kNormal);
  CHECK(look("{}", View().crowd({10, 100, 70, 160}, 15, 15, 16)).count == 225);
  CHECK(look("{}", View().crowd({10, 100, 70, 160}, 4, 3, 0)).count == 0);
}

TEST_CASE("a few doubted people are enough to make a small zone unknown") {
  const char* door = R"({"zones": [{"polygon": [[0, 0], [0.08, 0], [0.08, 1], [0, 1]], "crowding": {"area_m2": 3}}]})";
  const Frame frame = look(door, View().crowd({24, 100, 136, 160}, 14, 15, 0));
  CHECK(frame.zones[0].level == Level::kUnknown);
}

TEST_CASE("masked ground does not thin out a zone's crowd, and a zone under a mask is unknown") {
  Street street(site_with(kFromAbove, R"("masks": [{"polygon": [[0.3125, 0], [1, 0], [1, 1], [0.3125, 1]]}],
    "zones": [{"polygon": [[0.25, 0.25], [0.5, 0.25], [0.5, 0.5], [0.25, 0.5]]},
              {"polygon": [[0.5, 0.5], [1, 0.5], [1, 1]]}])"));
  const Frame frame = look(street, View().crowd({96, 72, 120, 144}, 6, 18, 3));
  CHECK(frame.zones[0].level == Level::kCritical);
  CHECK(frame.zones[0].per_m2 == doctest::Approx(108 / (9.6 * 7.2)));
  CHECK(street.scene.levels().places[1].crowding.per_m2 == doctest::Approx(108 / (2.4 * 7.2)));
  CHECK(frame.zones[1].level == Level::kUnknown);
}

TEST_CASE("a map that shows nobody leaves the boxes' count") {
  View view = View().crowd({0, 40, 384, 288}, 20, 10, 1);
  std::fill(view.map.people.begin(), view.map.people.end(), 0);
  CHECK(look("{}", view).count == 200);
}

TEST_CASE("a mask hides density as it hides boxes, and a zone takes its share of a cell") {
  View view;
  view.map.alone = true;
  std::fill(view.map.people.begin(), view.map.people.end(), 0.25F);
  const Frame frame = look(R"({"masks": [{"polygon": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}],
    "zones": [{"polygon": [[0.51, 0], [1, 0], [1, 1]], "crowding": {"area_m2": 20}}]})",
                           view);
  CHECK(frame.count == 216);
  CHECK(frame.count_from == CountSource::kDensity);
  CHECK(frame.zones[0].people == 106);
  CHECK(frame.zones[0].per_m2 == doctest::Approx(5.3));
  CHECK(frame.zones[0].level == Level::kCritical);
}

TEST_CASE("a crush in one corner is found wherever it lies, though the average is low") {
  for (float x = 0; x < 40; x += 7) {
    Street street(site_with(kFromAbove, kHalves));
    const Frame frame = look(street, View().crowd({x, 20 + x, x + 50, 70 + x}, 12, 13, 4));
    REQUIRE(frame.level == Level::kCritical);
    CHECK(frame.zones[0].level == Level::kNormal);
    REQUIRE(street.alerts.size() == 1);
    CHECK(street.alerts[0].place.scope == Scope::kGrid);
    CHECK(street.alerts[0].place.crowding.aggregated);
    CHECK(frame.map->levels[static_cast<int>(45 + x) / 8 * kColumns + static_cast<int>(25 + x) / 8] ==
          Level::kCritical);
    CHECK(frame.map->levels.back() == Level::kNormal);
  }
}

TEST_CASE("a dozen people in a huddle, or a pile at the picture's lower edge, raise no alarm") {
  CHECK(look(site_with(kFromAbove), View().crowd({100, 100, 115, 115}, 4, 3, 1)).level == Level::kNormal);
  CHECK(look(site_with(kFromAbove), View().crowd({0, 284, 384, 288}, 100, 1, 1)).level == Level::kNormal);
}

TEST_CASE("a knot at the first threshold is no crowd, but a queue either way is, and so is a tighter knot") {
  const auto level_of = [](const Box& area, int columns, int rows) {
    return look(site_with(kFromAbove), View().crowd(area, columns, rows, 1)).level;
  };
  CHECK(level_of({96, 96, 128, 128}, 5, 5) == Level::kNormal);
  CHECK(level_of({96, 96, 192, 128}, 15, 5) == Level::kElevated);
  CHECK(level_of({96, 96, 128, 192}, 5, 15) == Level::kElevated);
  CHECK(level_of({96, 96, 128, 128}, 5, 6) == Level::kElevated);
  CHECK(level_of({96, 96, 128, 128}, 6, 7) == Level::kHigh);
}

TEST_CASE("with a model that lacks a map, packed boxes are unknown and scattered ones normal") {
  for (const bool packed : {true, false}) {
    View view = View().crowd({40, 60, packed ? 90.F : 180.F, packed ? 120.F : 280.F}, 5, 4, 1);
    view.map = {};
    view.map.lacking = true;
    const Frame frame = look(site_with(kHalves), view);
    CHECK(frame.count == 20);
    CHECK(frame.zones[0].level == (packed ? Level::kUnknown : Level::kNormal));
    CHECK(frame.zones[1].level == Level::kNormal);
  }
}

TEST_CASE("a crush at the picture's lower edge is unknown, not normal") {
  CHECK(look(site_with(kFromAbove), View().crowd({100, 284, 125, 288}, 24, 1, 3)).level == Level::kUnknown);
}

TEST_CASE("a zone that reaches the lower edge is judged without the pile there") {
  Street street(site_with(kFromAbove, R"("zones": [{"polygon": [[0, 0.5], [0.25, 0.5], [0.25, 1], [0, 1]]}])"));
  const Frame frame = look(street, View().crowd({0, 144, 96, 288}, 12, 36, 3).crowd({0, 284, 96, 288}, 150, 1, 3));
  CHECK(frame.zones[0].people == 432 + 150);
  CHECK(frame.zones[0].level == Level::kElevated);
  CHECK(street.scene.levels().places[1].crowding.per_m2 == doctest::Approx(432 / (9.6 * 14.4)).epsilon(0.01));
}

TEST_CASE("a crowd that is too far away to resolve makes the level unknown, not normal") {
  Street street(R"({"ground": {"height_m": 5, "tilt_deg": 15, "fov_deg": 60}})");
  const Frame empty = look(street, View());
  CHECK(empty.level == Level::kNormal);
  CHECK(empty.map->levels.front() == Level::kUnknown);
  CHECK(look(street, View().crowd({100, 60, 300, 76}, 40, 2, 3), 25).level == Level::kUnknown);
}

TEST_CASE("a map of heads is measured at head height, with either kind of calibration") {
  // The same camera, 6 m up and 40 degrees down; heads at 1.6 m look like feet from 4.4 m.
  const auto ground = analytics::GroundPlane::from(analytics::CameraPose{6, 40, 60}, {384, 288}).value();
  const auto heads = analytics::GroundPlane::from(analytics::CameraPose{4.4F, 40, 60}, {384, 288}).value();
  View view;
  view.map.alone = view.map.at_heads = true;
  for (int i = 0; i < 24 * 24; ++i) {
    const int row = i / 24;
    view.add(heads.to_pixel({-3 + static_cast<float>(i % 24) / 4, 5 + static_cast<float>(row) / 4}).value(), false);
  }
  for (float& people : view.map.people) people /= 4;
  std::string corners;
  for (const Point metres : {Point{-2, 6}, {2, 6}, {2, 10}, {-2, 10}}) {
    const Point pixel = ground.to_pixel(metres).value();
    corners +=
        (corners.empty() ? "[" : ",[") + std::to_string(pixel.x / 384) + "," + std::to_string(pixel.y / 288) + "]";
  }
  const std::string zone = R"("zones": [{"polygon": [)" + corners + "]}]";
  for (const std::string& calibration :
       {std::string(R"("height_m": 6, "tilt_deg": 40, "fov_deg": 60)"),
        R"("image": [)" + corners + R"(], "metres": [[0, 0], [4, 0], [4, 4], [0, 4]])"}) {
    Street street(site_with(zone, R"("ground": {)" + calibration + "}"));
    CHECK(look(street, view).zones[0].per_m2 == doctest::Approx(4).epsilon(0.08));
    CHECK(grid_of(street).crowding.per_m2 == doctest::Approx(4).epsilon(0.12));
  }
}

TEST_CASE("lost video turns every place unknown after 5 s, and not during the shutter") {
  Street street(site_with(kFromAbove, kHalves));
  look(street, View(), 8);
  street.lose_video(4);
  CHECK(street.alerts.empty());
  street.lose_video(60);
  REQUIRE(street.alerts.size() == 4);
  CHECK(to_json(street.alerts[1], true) ==
        R"({"sequence":2,"timestamp":"2027-01-15T12:00:05.963Z","scope":"zone","zone":"west","level":"unknown",)"
        R"("people":null,"per_m2":null,"next_level_s":null,"aggregated":false,"previous":"normal","late":true})");
}

TEST_CASE("video that comes back for single frames is lost again within minutes") {
  Street street("{}", 1. / 600);
  street.see({}, 3);
  street.time_s -= 600;
  street.lose_video(182);
  CHECK(street.scene.levels().level == Level::kUnknown);
}

TEST_CASE("after a restart, alerts carry on their numbers, and withdraw only the warnings that ended") {
  Street street(site_with(kHalves));
  analytics::Crowding elevated;
  elevated.level = Level::kElevated;
  street.scene.resume_alerts(
      18, {{Scope::kScene, "", elevated}, {Scope::kZone, "west", elevated}, {Scope::kZone, "east", elevated}});
  look(street, View().crowd({10, 100, 70, 160}, 8, 10, 3), 33);
  REQUIRE(street.alerts.size() == 1);
  CHECK(street.alerts[0].sequence == 18);
  CHECK(street.alerts[0].place.zone == "east");
  CHECK(street.alerts[0].previous == Level::kElevated);
}

TEST_CASE("saving other settings neither clears a level nor repeats its alert") {
  Street street(site_with(kFromAbove));
  look(street, View().crowd({20, 20, 70, 70}, 12, 13, 4));
  street.scene.apply(parse_site(site_with(kFromAbove, kHalves)), 0.5F);
  CHECK(look(street, View(), 8).level == Level::kCritical);
  CHECK(street.alerts.size() == 1);
}

TEST_CASE("on a picture of any size, the count is at least its boxes and at most its boxes and its map") {
  std::minstd_rand random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const std::string mask = R"("masks": [{"polygon": [[0.9, 0], [1, 0], [1, 1]]}], )";
  for (const char* ground : {kFromAbove, R"("ground": {"height_m": 5, "tilt_deg": 15, "fov_deg": 60})"}) {
    Street street(site_with(mask + kHalves, ground), 2);
    for (int trial = 0; trial < 200; ++trial, street.time_s += 0.5) {
      const vision::Size size{up_to(trial % 2 == 0 ? 20 : 300), up_to(trial % 3 == 0 ? 20 : 300)};
      DensityMap map{{{(size.width + 7) / 8, (size.height + 7) / 8}, {8, 8}}, trial % 5 == 0, false, {}};
      for (size_t cell = 0; cell < map.cells.total(); ++cell) map.people.push_back(static_cast<float>(up_to(9)) / 16);
      std::vector<Detection> boxes;
      for (int left = up_to(30); left > 0; --left) {
        boxes.push_back(person(static_cast<float>(up_to(size.width)), static_cast<float>(up_to(size.height))));
      }
      const Frame frame = street.scene.update(street.now(), size, boxes, map).frame;
      const auto boxed = static_cast<float>(frame.results.size());
      REQUIRE(frame.count >= boxed);
      REQUIRE(frame.count <= std::accumulate(map.people.begin(), map.people.end(), boxed + 1));
      REQUIRE(frame.map->levels.size() == map.cells.total());
    }
  }
}
