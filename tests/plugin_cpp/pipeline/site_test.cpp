#include "pipeline/site.h"

#include <doctest/doctest.h>

#include <random>

#include "pipeline/ground_grid.h"
#include "pipeline/street.h"

using namespace thermocount::pipeline;

namespace {

constexpr const char* kFull = R"({"name": "Piazza d'Azeglio", "capture": [640, 480], "rotation": 90, "confidence": 0.4,
  "lens": {"size": [640, 480], "fx": 400.5, "fy": 401, "cx": 320, "cy": 240, "k": [0.1, -0.02, 0, 0], "zoom": 0.9},
  "classes": ["person", "bike"], "lines": [{"name": "gate", "from": [0.5, 0.1], "to": [0.5, 0.9]}],
  "zones": [{"name": "steps", "polygon": [[0.1, 0.5], [0.4, 0.5], [0.4, 0.9], [0.1, 0.5]], "crowding": {"area_m2": 42.5}}],
  "crowding": {"people": [40, 80, 120]},
  "masks": [{"polygon": [[0, 0], [0.2, 0], [0.2, 0.1]]}], "window_s": 60, "distancing_m": 1.5, "idle": false,
  "ground": {"image": [[0.1, 0.9], [0.9, 0.9], [0.7, 0.3], [0.3, 0.3]], "metres": [[0, 0], [12, 0], [12, 20], [0, 20]]},
  "mqtt": {"url": "mqtts://ann:p%40s#1@broker.example:8883/", "format": "florence", "frame_interval_s": 0}})";

std::string refusal(const std::string& text) {
  try {
    parse_site(text);
  } catch (const SiteError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("a site file is written as it was read, without its password") {
  const Site site = parse_site(kFull);
  CHECK(site.mqtt.url == "mqtts://broker.example:8883");
  CHECK(site.mqtt.username == "ann");
  CHECK(site.mqtt.password == "p@s#1");
  CHECK(site.zones[0].polygon.size() == 3);
  const std::string text = to_json(site);
  const Site again = parse_site(text);
  CHECK_FALSE(again.mqtt.password);
  CHECK(text.find("s#1") == std::string::npos);
  CHECK(again.mounting == site.mounting);
  CHECK(again.lines[0].from == site.lines[0].from);
  CHECK(again.zones[0].crowding.area_m2 == 42.5F);
  CHECK(again.crowding.people == thermocount::analytics::Thresholds{40, 80, 120});
  CHECK(again.mqtt.format == MessageFormat::kFlorence);
  CHECK(to_json(again) == text);
}

TEST_CASE("a byte order mark, CRLF, comments and nulls change nothing") {
  CHECK(to_json(parse_site("\xef\xbb\xbf{\r\n// ours\r\n\"ground\": null}\r\n")) == to_json(Site{}));
}

TEST_CASE("what makes no sense is refused by its key") {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"lines": [{"form": [0, 0], "to": [1, 1]}]})", R"(lines[0] has an unknown key "form". Did you mean "from"?)"},
      {R"({"Zones": []})", R"(The site file has an unknown key "Zones". Did you mean "zones"?)"},
      {R"({"lines": [{"from": [0.5, 0.5], "to": [0.5, 0.5]}]})", "lines[0] has zero length"},
      {R"({"lines": [{"from": [192, 29], "to": [192, 259]}]})", "lines[0].from[0] must be a fraction"},
      {R"({"lines": [{"from": [0, 0]}]})", R"(lines[0] needs the key "to")"},
      {R"({"zones": [{"polygon": [[0, 0], [1, 1], [1, 0], [0, 1]]}]})", "zones[0].polygon crosses itself"},
      {R"({"masks": [{"polygon": [[0, 0], [0.5, 0.5], [1, 1]]}]})", "masks[0].polygon has no area"},
      {R"({"zones": [{"name": "a", "polygon": [[0, 0], [1, 1], [1, 0]]}, {"name": "a", "polygon": [[0, 0], [1, 1], [1, 0]]}]})",
       R"(zones[1] has the name "a")"},
      {R"({"ground": {"image": [[0, 0], [0.5, 0.5], [1, 1], [0, 1]], "metres": [[0, 0], [1, 0], [1, 1], [0, 1]]}})",
       "ground has its points in a row"},
      {R"({"ground": {"image": [[0.1, 0.9], [0.9, 0.9], [0.7, 0.3], [0.3, 0.3]], "metres": [[0, 0], [9, 0], [0, 9], [9, 9]]}})",
       "ground has points that fit no flat ground"},
      {R"({"ground": {"height_m": 5, "tilt_deg": 30}})", R"(ground needs the key "fov_deg")"},
      {R"({"crowding": {"per_m2": [2, 5, 3.5]}})", "crowding.per_m2[2] must be above the number before it"},
      {R"({"crowding": {"people": 70}})", "crowding.people must be three rising numbers"},
      {R"({"rotation": 45})", "rotation must be 0, 90, 180 or 270"},
      {R"({"window_s": "300"})", "window_s must be a number from 1 to 86400, without quotes"},
      {R"({"classes": ["bike"]})", R"(classes must include "person")"},
      {R"({"version": 2, "future": 1})", "version is of a later release"},
      {R"({"mqtt": {"url": "http://u:secret@host"}})", "mqtt.url must start with mqtt://"},
      {R"({"mqtt": {"url": "mqtt://u:secret@host:99999"}})", "mqtt.url must be mqtt://host"},
      {R"({"mqtt": {"topic": "a/#"}})", "mqtt.topic must not hold"},
      {R"({"mqtt": {"ca": "-----BEGIN PRIVATE KEY----- secret"}})", "mqtt.ca holds a private key"},
      {"{\n\"mqtt\": {\"password\": \"secret}}", "The site file is not valid JSON at line 2"},
      {R"({"lines": [], "lines": []})", R"(The site file has the key "lines" twice)"},
      {"[]", "The site file must be an object"},
      {"", "The site file is empty"},
      {std::string(100000, '['), "The site file is nested too deeply"},
      {std::string(kMaxSiteBytes + 1, ' '), "The site file is larger than 1 MB"}};
  for (const auto& [text, start] : cases) {
    const std::string message = refusal(text);
    CHECK(message.substr(0, std::string(start).size()) == start);
    CHECK(message.find("secret") == std::string::npos);
  }
}

TEST_CASE("a format may be typed in any case") {
  CHECK(parse_site(R"({"mqtt": {"format": "Florence"}})").mqtt.format == MessageFormat::kFlorence);
}

TEST_CASE("the metre grid of a camera that looks straight down is square") {
  const GroundGrid grid =
      ground_grid(parse_site(R"({"ground": {"height_m": 10.2, "tilt_deg": 90, "fov_deg": 90}})"), {384, 288});
  CHECK(grid.step_m == 1);
  REQUIRE(grid.lines.size() == 21 + 15);
  CHECK(grid.lines[1][0].x - grid.lines[0][0].x == doctest::Approx(1 / 20.4));
  CHECK(ground_grid(Site{}, {384, 288}).lines.empty());
}

namespace {

/// Whatever is accepted must also be usable, and open again once saved.
void try_damaged_files(int rounds) {
  std::minstd_rand random(1);
  const std::string letters = "0123456789012345.-e,:\"[]{}%@\\\xff";
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string text = kFull;
    for (unsigned change = random() % 3; change < 3; ++change) {
      text.replace(random() % text.size(), random() % 2, random() % 2, letters[random() % letters.size()]);
    }
    if (const std::string message = refusal(text); message != "accepted") {
      REQUIRE(message.find('\n') == std::string::npos);
      continue;
    }
    ++accepted;
    const Site site = parse_site(text);
    REQUIRE(refusal(to_json(site)) == "accepted");
    Street(text).walk(150, 240, 20);
    thermocount::vision::Corrector(site.mounting).correct(thermocount::vision::Picture({16, 12}).view());
  }
  CHECK(accepted > rounds / 50);
}

}  // namespace

TEST_CASE("a damaged site file is read or refused in one line") { try_damaged_files(500); }
TEST_CASE("many damaged site files" * doctest::test_suite("long")) { try_damaged_files(30000); }
