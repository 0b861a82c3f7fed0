#include "service/api.h"

#include <strings.h>

#include <climits>
#include <utility>

#include "pipeline/messages.h"
#include "service/reports.h"
#include "service/window_query.h"
#include "service/window_table.h"

namespace thermocount::service {
namespace {

using Edit = SettingsStore::Edit;

constexpr std::string_view kPrefix = "/local/thermocount/api/";

Response drawing(const Station& station, const pipeline::Site& site) {
  const vision::Size seen = station.live.snapshot()->frame->size;
  return {drawing_report(site, seen.width > 0 ? seen : vision::corrected_size(site.capture, site.mounting))};
}

Response get_status(Station& station, const Request&) { return {status_report(station)}; }
Response get_frame(Station& station, const Request&) { return {pipeline::to_json(*station.live.snapshot()->frame)}; }
Response get_timing(Station& station, const Request&) { return {timing_report(station.live.timing())}; }
Response get_drawing(Station& station, const Request&) { return drawing(station, station.settings.current()->site); }

Response get_level(Station& station, const Request&) { return {pipeline::to_json(*station.live.snapshot()->levels)}; }
Response get_crowd(Station& station, const Request& request) {
  return {R"({"levels":)" + get_level(station, request).body + R"(,"map":)" + station.live.map_json() + "}"};
}

/// A list that is written while `fill` adds to it.
Response json_list(std::function<void(const Sink& add)> fill) {
  Response response;
  response.stream = [fill = std::move(fill)](const Sink& write) {
    const char* separator = "";
    write("[");
    fill([&](std::string_view item) { return write(std::exchange(separator, ",\n")) && write(item); });
    write("]");
  };
  return response;
}

Response get_alerts(Station& station, const Request& request) {
  const TimeRange range = parse_range(request.parameter("from"), request.parameter("to"));
  const int limit = request.positive("limit", "a whole number, such as 100").value_or(INT_MAX);
  const std::string order = request.parameter("order");
  if (!order.empty() && order != "oldest" && order != "newest") {
    throw std::invalid_argument(R"("order" is oldest or newest.)");
  }
  return json_list([=, &station](const Sink& add) {
    int left = limit;
    station.history.for_each_alert(range, order == "newest" ? Order::kNewestFirst : Order::kOldestFirst,
                                   [&](const Alert& alert) { return add(pipeline::to_json(alert)) && --left > 0; });
  });
}

Response get_heatmap(Station& station, const Request& request) {
  return {R"({"heatmap":)" + pipeline::to_json(WindowQuery(request).heat(station.history)) + "}"};
}

Response get_windows(Station& station, const Request& request) {
  const WindowQuery query(request);
  const std::string format = request.parameter("format");
  if (format.empty() || format == "json") {
    return json_list([&station, query](const Sink& add) {
      query.for_each(station.history, [&](const Window& window) { return add(pipeline::to_json(window, false)); });
    });
  }
  if (format != "csv") throw std::invalid_argument(R"("format" is json or csv.)");
  Response response{"", "text/csv; charset=utf-8"};
  response.stream = [&station, query](const Sink& write) {
    const WindowTable table(query.total(station.history).value_or(Window{}));
    // The byte order mark makes spreadsheets read names as UTF-8.
    write("\xEF\xBB\xBF" + table.header());
    query.for_each(station.history, [&](const Window& window) { return write(table.row(window)); });
  };
  return response;
}

Response get_live(Station& station, const Request&) {
  return {station.live.preview(station.settings.current()->site.picture)->json};
}

Response get_picture(Station& station, const Request&) {
  if (!station.settings.current()->site.picture) return error_response(403, "The picture is switched off.");
  const auto preview = station.live.preview(true);
  return preview->jpeg.empty() ? error_response(503, "There is no video.") : Response{preview->jpeg, "image/jpeg"};
}

Response get_settings(Station& station, const Request&) {
  return {pipeline::to_json(station.settings.current()->site)};
}
Response get_secrets(Station& station, const Request&) {
  return {secrets_report(station.settings.current()->site.mqtt)};
}

Response save_settings(Station& station, const Request& request) {
  station.settings.save(request.body, request.method == "PATCH" ? Edit::kMerge : Edit::kReplace);
  return get_settings(station, request);
}

Response preview_settings(Station& station, const Request& request) {
  return drawing(station, station.settings.preview(request.body, Edit::kReplace));
}

Response test_broker(Station& station, const Request& request) {
  // A test can take seconds, and must not tie up every HTTP thread.
  static std::mutex testing;
  const std::unique_lock lock(testing, std::try_to_lock);
  if (!lock) return error_response(429, "Another test is running. Try again in a moment.");
  const pipeline::Site site = station.settings.preview(request.body, Edit::kMerge);
  return {broker_test_report(station.publisher.test_connection(site.mqtt))};
}

Response accept_view(Station& station, const Request&) {
  station.settings.set_reference_view({});
  return {"{}"};
}

struct Route {
  std::string_view method;
  std::string_view path;
  Response (*answer)(Station&, const Request&);
};

constexpr Route kRoutes[] = {
    {"GET", "viewer/status", get_status},       {"GET", "viewer/frame", get_frame},
    {"GET", "viewer/level", get_level},         {"GET", "viewer/crowd", get_crowd},
    {"GET", "viewer/alerts", get_alerts},       {"GET", "viewer/timing", get_timing},
    {"GET", "viewer/drawing", get_drawing},     {"GET", "viewer/windows", get_windows},
    {"GET", "viewer/heatmap", get_heatmap},     {"GET", "admin/live", get_live},
    {"GET", "admin/picture.jpg", get_picture},  {"GET", "admin/secrets", get_secrets},
    {"GET", "admin/settings", get_settings},    {"PUT", "admin/settings", save_settings},
    {"PATCH", "admin/settings", save_settings}, {"POST", "admin/preview", preview_settings},
    {"POST", "admin/broker-test", test_broker}, {"POST", "admin/view", accept_view},
};

/// A browser adds an admin's login to any request for the camera, whichever page asks for it.
bool from_another_site(const Request& request) {
  if (const std::string site = request.header("sec-fetch-site"); !site.empty()) return site != "same-origin";
  // Over plain HTTP, browsers send only Origin.
  const std::string origin = request.header("origin");
  const std::string forwarded = request.header("x-forwarded-host");
  const std::string host = forwarded.empty() ? request.header("host") : forwarded.substr(0, forwarded.find(','));
  return !origin.empty() && origin != "http://" + host && origin != "https://" + host;
}

/// No form can send this type, and a script on another site would need a permission that we never give.
bool is_json(const Request& request) {
  const std::string type = request.header("content-type");
  return strcasecmp(type.substr(0, type.find(';')).c_str(), "application/json") == 0;
}

Response follow(const Route& route, Station& station, const Request& request) {
  if (route.method != "GET") {
    if (from_another_site(request)) return error_response(403, "Another site's page cannot change the settings.");
    if (!is_json(request)) return error_response(415, "Send Content-Type: application/json.");
  }
  try {
    return route.answer(station, request);
  } catch (const std::invalid_argument& error) {
    return error_response(400, error.what());
  } catch (const StorageError& error) {
    return error_response(507, std::string("The camera's storage failed (") + error.what() + "). Nothing has changed.");
  }
}

}  // namespace

Response handle(Station& station, const Request& request) {
  const std::string_view path = request.path;
  bool known = false;
  for (const Route& route : kRoutes) {
    if (path.substr(0, kPrefix.size()) != kPrefix || path.substr(kPrefix.size()) != route.path) continue;
    if (route.method == request.method) return follow(route, station, request);
    known = true;
  }
  return known ? error_response(405, "This address does not take that method.")
               : error_response(404, "There is nothing at this address.");
}

}  // namespace thermocount::service
