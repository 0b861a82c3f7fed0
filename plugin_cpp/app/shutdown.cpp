#include "app/shutdown.h"

#include <csignal>
#include <cstdlib>
#include <thread>

namespace thermocount::app {

service::Wakeup& watch_for_shutdown() {
  constexpr std::chrono::milliseconds kGrace{1600};
  // Never destroyed, since the watcher outlives `main`.
  static auto& shutdown = *new service::Wakeup;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, kGrace] {
    int received = 0;
    sigwait(&signals, &received);
    shutdown.stop();
    std::this_thread::sleep_for(kGrace);
    std::_Exit(EXIT_SUCCESS);
  }).detach();
  return shutdown;
}

}  // namespace thermocount::app
