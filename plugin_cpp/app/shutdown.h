#pragma once

#include "service/wakeup.h"

namespace thermocount::app {

/// Returns a Wakeup that SIGTERM and SIGINT stop. The process then has 1.6 s to end by itself,
/// whatever it is in the middle of. Call this before any thread is started.
service::Wakeup& watch_for_shutdown();

}  // namespace thermocount::app
