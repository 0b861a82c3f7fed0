#pragma once

#include "service/facts.h"
#include "service/history.h"
#include "service/live.h"
#include "service/publisher.h"
#include "service/settings.h"

namespace thermocount::service {

/// Everything that the counting thread and the HTTP threads share.
struct Station {
  /// `package` is the folder that the .eap was unpacked into.
  Station(const Path& package, Identity who, SettingsStore::Check check)
      : identity(std::move(who)),
        settings(package / "localdata", package / "site.json", std::move(check), problems),
        history(package / "localdata", problems),
        publisher(identity, package / "roots.pem", settings, history, problems) {}

  const Identity identity;
  const SteadyClock::time_point started = SteadyClock::now();
  Problems problems;
  Facts facts;
  std::atomic<bool> has_density = false;  ///< Whether the model can count a crowd that is too dense for boxes.
  SettingsStore settings;
  History history;
  Live live;
  Publisher publisher;
};

}  // namespace thermocount::service
