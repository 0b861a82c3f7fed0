#include "service/api.h"

#include <doctest/doctest.h>

#include "pipeline/messages.h"
#include "service/fixtures.h"

using namespace thermocount;
using namespace thermocount::service;
using namespace thermocount::testing;
using namespace std::chrono_literals;

namespace {

using Headers = std::map<std::string, std::string>;

struct Plugin {
  Response call(const std::string& method, const std::string& path, const std::string& body = "",
                Headers headers = {}) {
    headers.emplace("content-type", "application/json");
    const size_t mark = std::min(path.find('?'), path.size());
    const Request request{method, "/local/thermocount/api/" + path.substr(0, mark),
                          path.substr(std::min(mark + 1, path.size())), std::move(headers), body};
    Response response = handle(station, request);
    if (response.stream) {
      response.stream([&](std::string_view piece) {
        response.body += piece;
        return true;
      });
    }
    return response;
  }
  pipeline::Site site() const { return station.settings.current()->site; }

  Package package;
  Station station{package.path, {"accc8e000001", "1.2.3"}, [](const pipeline::Site& site) {
                    if (!site.classes.empty()) throw std::invalid_argument("The model has no such class.");
                  }};
};

bool has(const Response& response, const char* text) { return response.body.find(text) != std::string::npos; }

/// No request here names a broker where it could be saved, so nothing ever connects anywhere.
void fuzz(int rounds) {
  Plugin plugin;
  plugin.station.history.record(busy_window(1), busy_window(2), {zone_alert(1)});
  plugin.station.history.save();
  const std::string drawing = R"({"name": "Piazza", "rotation": 90, "capture": [640, 480],
      "lines": [{"name": "gate", "from": [0.5, 0.1], "to": [0.5, 0.9]}],
      "zones": [{"name": "steps", "polygon": [[0.1, 0.5], [0.4, 0.5], [0.4, 0.9]]}],
      "ground": {"image": [[0.1, 0.9], [0.9, 0.9], [0.7, 0.3], [0.3, 0.3]], "metres": [[0, 0], [12, 0], [12, 20], [0, 20]]}})";
  const std::string broker = R"({"ground": {"height_m": 6, "tilt_deg": 30, "fov_deg": 55},
      "mqtt": {"url": "mqtts://city:p%40s@[::1]:8883", "topic": "a/b"}})";
  const std::string query = "from=2026-12-31T23:00:00.5%2B01:00&to=2027-02-01&every=600&open=true&format=csv";
  std::mt19937 random(7);
  std::map<int, int> statuses;
  for (int round = 0; round < rounds; ++round) {
    ++statuses[plugin.call("POST", "admin/preview", mutated(round % 2 == 0 ? drawing : broker, random)).status];
    ++statuses[plugin.call("GET", (round % 8 == 0 ? "viewer/heatmap?" : "viewer/windows?") + mutated(query, random))
                   .status];
    parse_replay_request(mutated(R"({"kind": "alert", "from": 12, "to": 20})", random));
    ++statuses[plugin.call("GET", "viewer/alerts?" + mutated("from=2027-01-01&order=newest&limit=5", random)).status];
    if (round % 4 != 0) continue;
    ++statuses[plugin.call("PATCH", "admin/settings", mutated(drawing, random)).status];
    REQUIRE_NOTHROW(pipeline::parse_site(plugin.call("GET", "admin/settings").body));
  }
  CHECK(statuses.size() == 2);
  CHECK(statuses[200] > 0);
  CHECK(statuses[400] > 0);
}

}  // namespace

TEST_CASE_FIXTURE(Plugin, "a patch changes what it names, and a put replaces all") {
  call("PUT", "admin/settings", "\xEF\xBB\xBF{\"name\": \"Piazza\",\r\n \"max_fps\": 5}");
  call("PATCH", "admin/settings", "\xEF\xBB\xBF{\"max_fps\": null, \"window_s\": 60}");
  CHECK(site().name == "Piazza");
  CHECK(site().max_fps == 10);
  CHECK(site().window_s == 60);
  call("PUT", "admin/settings", "{}");
  CHECK(site().name.empty());
}

TEST_CASE_FIXTURE(Plugin, "a patch is read as a whole site file is") {
  for (const std::string method : {"PUT", "PATCH"}) {
    CHECK(call(method, "admin/settings", "// Ours\n{\"name\": /* for now */ \"" + method + "\"}").status == 200);
    CHECK(site().name == method);
    CHECK(has(call(method, "admin/settings", R"({"name": "a", "name": "b"})"), "twice"));
    CHECK(has(call(method, "admin/settings", "{\n\"name\" 1}"), "line 2"));
    for (const char* no_object : {"null", "[]", "1"}) CHECK(call(method, "admin/settings", no_object).status == 400);
  }
}

TEST_CASE_FIXTURE(Plugin, "alerts are chosen by time, order and limit") {
  station.history.record({}, {}, {zone_alert(1), zone_alert(2), zone_alert(3)});
  station.history.save();
  const std::string second = "[" + pipeline::to_json(zone_alert(2)) + "]";
  CHECK(call("GET", "viewer/alerts?from=2027-01-01T00:01Z&to=2027-01-01T00:02Z").body == second);
  CHECK(call("GET", "viewer/alerts?to=2027-01-01T00:02Z&order=newest&limit=1").body == second);
  CHECK(has(call("GET", "viewer/alerts?limit=0"), "limit"));
  CHECK(has(call("GET", "viewer/alerts?order=up"), "oldest or newest"));
}

TEST_CASE_FIXTURE(Plugin, "refused settings name the cause and leave the old ones") {
  call("PUT", "admin/settings", R"({"name": "old"})");
  CHECK(has(call("PATCH", "admin/settings", R"({"name": "new", "nane": 1})"), "nane"));
  CHECK(has(call("PUT", "admin/settings", R"({"classes": ["person", "tram"]})"), "no such class"));
  CHECK(has(call("PATCH", "admin/settings", std::string(100'000, '[')), "nested too deeply"));
  CHECK(call("PUT", "admin/settings", "").status == 400);
  CHECK(site().name == "old");
}

TEST_CASE_FIXTURE(Plugin, "only the camera's own page, or no page at all, can write") {
  const auto status = [&](Headers headers) { return call("POST", "admin/view", "{}", std::move(headers)).status; };
  CHECK(status({}) == 200);
  CHECK(status({{"sec-fetch-site", "same-origin"}, {"origin", "https://camera"}}) == 200);
  CHECK(status({{"origin", "http://camera:81"}, {"x-forwarded-host", "camera:81"}, {"host", "localhost"}}) == 200);
  CHECK(status({{"sec-fetch-site", "same-site"}}) == 403);
  CHECK(status({{"origin", "http://camera.other.example"}, {"host", "camera"}}) == 403);
  CHECK(status({{"origin", "null"}, {"host", "camera"}}) == 403);
  CHECK(status({{"content-type", "text/plain; application/json"}}) == 415);
}

TEST_CASE("a packaged site file serves until the first save, and an upgrade keeps what was saved") {
  const Package package;
  Problems problems;
  const auto open = [&] {
    return std::make_unique<SettingsStore>(
        package.localdata(), package.path / "site.json", [](const auto&) {}, problems);
  };
  write_atomically(package.path / "site.json", R"({"name": "packaged"})");
  CHECK(open()->current()->site.name == "packaged");
  open()->save(R"({"name": "saved", "mqtt": {"url": "mqtt://u:secret@Broker:1"}})", SettingsStore::Edit::kMerge);
  CHECK(open()->current()->site.name == "saved");
  CHECK(open()->current()->site.mqtt.password.value() == "secret");
  CHECK(open()->preview(R"({"mqtt": {"url": "mqtts://broker"}})", SettingsStore::Edit::kMerge).mqtt.password);

  // As after a power cut between the two files.
  write_atomically(package.localdata() / "site.json", R"({"mqtt": {"url": "mqtt://other"}})");
  CHECK_FALSE(open()->current()->site.mqtt.password);
}

TEST_CASE_FIXTURE(Plugin, "merged periods show missing windows as missing coverage") {
  Window window = busy_window(2);
  window.from = parse_time("2020-06-01T10:05:00Z");
  window.to = window.from + kWindowLength;
  station.history.record(window, {});
  station.history.save();
  const Response merged = call("GET", "viewer/windows?from=2020-06-01T00:00+02:00&every=1200");
  CHECK(has(merged, R"("from":"2020-06-01T10:00:00Z","to":"2020-06-01T10:20:00Z","coverage":0.25)"));
  CHECK(call("GET", "viewer/windows?from=2020-06-02").body == "[]");
  CHECK(call("GET", "viewer/windows?every=0").status == 400);
}

TEST_CASE_FIXTURE(Plugin, "a table has empty cells for what was not drawn yet, or not seen") {
  Window first = busy_window(1);
  first.people.person_s = 450;
  first.people.visits = 0;
  first.lines = {{"a \"b\"", {3, 4}, {}}};
  first.zones.clear();
  Window second;
  second.sequence = 2;
  second.from = first.to;
  second.to = first.to + kWindowLength;
  second.lines = first.lines;
  second.zones = {{"steps"}};
  for (const Window& window : {first, second}) station.history.record(window, std::nullopt);
  station.history.save();
  CHECK(call("GET", "viewer/windows?format=csv").body ==
        "\xEF\xBB\xBF"
        R"("sequence","from","to","coverage","people.mean","people.max","speed_mps","dwell_s","distancing_pct",)"
        R"("lines.a ""b"".left","lines.a ""b"".right","zones.steps.mean","zones.steps.max","zones.steps.dwell_s")"
        "\r\n1,2027-01-01T00:00:00Z,2027-01-01T00:05:00Z,1.0,1.5,100,1.25,,25.0,3,4,,,"
        "\r\n2,2027-01-01T00:05:00Z,2027-01-01T00:10:00Z,0.0,,,,,,,,,,\r\n");
}

TEST_CASE("times are read as ISO 8601 writes them") {
  CHECK(parse_time("2027-01-01") == kNewYear);
  CHECK(parse_time("2027-01-01T01:00:00.000+01:00") == kNewYear);
  CHECK(parse_time("2026-12-31 18:30-0530") == kNewYear);
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    const UtcTime time(std::chrono::seconds(2 * int64_t{static_cast<uint32_t>(random())}));
    CHECK(parse_time(pipeline::iso_time(time, true)) == time);
  }
  for (const char* wrong : {"2027-02-29", "01/02/2027", "2027-1-1", "2027-01-01T25:00", "2027-01-01T10:00Zx"}) {
    CHECK_THROWS_AS(parse_time(wrong), std::invalid_argument);
  }
}

TEST_CASE("a broker's address has the usual port unless it names one") {
  CHECK(BrokerAddress("mqtt://Broker").host_and_port() == "broker:1883");
  CHECK(BrokerAddress("mqtts://[::1]").host_and_port() == "[::1]:8883");
  CHECK(BrokerAddress("mqtt://[::1]:81").host == "::1");
}

TEST_CASE("mutated requests are answered or refused") { fuzz(150); }

TEST_CASE("many mutated requests are answered or refused" * doctest::test_suite("long")) { fuzz(20'000); }
