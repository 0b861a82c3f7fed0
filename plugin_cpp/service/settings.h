#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "pipeline/site.h"
#include "service/files.h"
#include "service/problems.h"

namespace thermocount::service {

struct Settings {
  pipeline::Site site;  ///< With the password and the client key filled in.
  /// What the camera saw when the lines were drawn; empty until a frame has supplied it.
  std::vector<uint8_t> reference_view;
  int revision = 0;  ///< Rises with each change.
};

/// The site file in `localdata`, with the password and the client key in a file of their own.
/// For any thread.
class SettingsStore {
 public:
  enum class Edit : uint8_t { kReplace, kMerge };
  /// Throws std::invalid_argument for a site that the model cannot serve.
  using Check = std::function<void(const pipeline::Site&)>;

  /// Never fails: a damaged file gives way to its spare copy, then to `packaged`, then to defaults.
  SettingsStore(Path folder, const Path& packaged, Check check, Problems& problems);

  /// Does not wait for a write in progress.
  std::shared_ptr<const Settings> current() const { return std::atomic_load(&current_); }

  /// The site that `save` would store. Secrets that `text` does not mention stay, but the password
  /// never follows to another host. Throws std::invalid_argument with one line.
  pipeline::Site preview(std::string_view text, Edit edit) const;
  /// If this throws, StorageError too, the old settings stay.
  void save(std::string_view text, Edit edit);

  /// An empty view makes the next usable frame the reference.
  void set_reference_view(std::vector<uint8_t> view);

 private:
  pipeline::Site parse(std::string_view text) const;
  pipeline::Site load_site(const Path& packaged);
  void load_secrets(pipeline::MqttSettings& mqtt);
  void publish(pipeline::Site site, std::vector<uint8_t> view);

  Path folder_;
  Check check_;
  Problems& problems_;
  std::mutex writing_;
  std::shared_ptr<const Settings> current_;
};

}  // namespace thermocount::service
