#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "app/batch.h"
#include "app/counter.h"
#include "app/platform.h"
#include "app/shutdown.h"
#include "service/api.h"

namespace thermocount::app {
namespace {

/// Against a process that keeps the core busy, this still gets a quarter of it.
constexpr int kLowPriority = 5;
constexpr std::chrono::seconds kPortRetry{5};
constexpr const char* kUsage = "Usage: thermocount --port N [--device ID], or thermocount --detect";

struct Options {
  bool detect = false;
  int port = 0;
  std::string device;
};

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const bool has_value = argument + 1 != arguments.end();
    if (*argument == "--detect") {
      options.detect = true;
    } else if (*argument == "--port" && has_value) {
      options.port = std::atoi((++argument)->c_str());
    } else if (*argument == "--device" && has_value) {
      options.device = *++argument;
    } else {
      throw std::runtime_error(kUsage);
    }
  }
  if (!options.detect && options.port <= 0) throw std::runtime_error(kUsage);
  return options;
}

void behave_as_a_guest() {
  setpriority(PRIO_PROCESS, 0, kLowPriority);
  // Otherwise each thread keeps a heap of its own at the size of its largest request.
  mallopt(M_ARENA_MAX, 2);
  // A client that hangs up and a file at its size limit show as failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

/// Before any thread starts, because the environment has no lock.
void configure_libraries() {
  // Paho would send MQTT through the camera's web proxy.
  unsetenv("http_proxy");
  unsetenv("https_proxy");
  // We need NEON anyway, so libjpeg need not look for it in /proc/cpuinfo, where QEMU shows the host.
  setenv("JSIMD_FORCENEON", "1", 1);
}

void serve(const service::Path& package, const Options& options) {
  behave_as_a_guest();
  configure_libraries();
  service::Wakeup& shutdown = watch_for_shutdown();
  Detector detector(package, /*live=*/true);
  std::error_code ignored;  // The history reports storage that cannot be written.
  std::filesystem::create_directory(package / "localdata", ignored);
  const service::Identity identity{options.device.empty() ? device_id() : options.device, THERMOCOUNT_VERSION};
  service::log("ThermoCount " + identity.version + " has started on " + identity.device + ".");
  service::Station station(package, identity,
                           [&](const pipeline::Site& site) { detector.record().class_indices(site.classes); });

  station.has_density = detector.record().density.has_value();
  note_processor(station.facts);
  const RunMarker marker(package / "localdata", station.facts);

  std::optional<service::HttpServer> server;
  const Counter counter(detector, station);
  do {
    note_memory(station.facts);
    try {
      if (!server) server.emplace(options.port, [&](const auto& request) { return service::handle(station, request); });
      station.problems.clear("port", "The page can open again.");
    } catch (const std::runtime_error& error) {
      station.problems.raise("port", error.what());
    }
  } while (shutdown.wait(kPortRetry));
  // First of all, since a slow frame or a silent broker may use up the time that is left.
  station.history.save();
  marker.mark_end();
}

}  // namespace
}  // namespace thermocount::app

int main(int argc, char** argv) {
  using namespace thermocount;
  try {
    const app::Options options = app::parse_options({argv + 1, argv + argc});
    const service::Path package = app::package_folder();
    if (options.detect) {
      app::detect_batch(package);
    } else {
      app::serve(package, options);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    service::log(error.what());
    return EXIT_FAILURE;
  }
}
