#pragma once

#include <memory>
#include <vector>

#include "pipeline/model_record.h"
#include "pipeline/scene.h"

namespace thermocount::pipeline {

/// A frame from the sensor.
struct Capture {
  Moment time;
  vision::PictureView luma;
  /// NV12's interleaved U and V (width in bytes, half the rows), if there is any: it shows a palette.
  vision::PictureView chroma;
};

struct NetworkInput {
  bool needed = false;           ///< False for an idle or unusable picture: skip the network.
  vision::Size size;             ///< Padded. It changes with the frame's size and the rotation.
  const int8_t* data = nullptr;  ///< grey - 128, row after row; valid until the next `prepare`.
};

enum class Feed : uint8_t {
  kLive,
  kRecording,  ///< A video codec repeats a still scene exactly, so that is no sign of a fault.
  kPictures,   ///< Each on its own, and always counted.
};

/// The top of the core, for one stream on one thread. The caller runs the network:
///
///     const NetworkInput input = pipeline.prepare(capture);
///     if (input.needed) outputs = run(input);  // In the order of ModelRecord::outputs.
///     Events events = pipeline.finish(outputs);
///     events.frame.extime_s = ...;
///     publish(to_json(events.frame));
class Pipeline {
 public:
  /// This and `apply` throw SiteError if the site names a class that the model lacks.
  Pipeline(ModelRecord model, const Site& site, Feed feed = Feed::kLive);
  ~Pipeline();

  /// Between frames. If it throws, the old settings stay.
  void apply(const Site& site);

  NetworkInput prepare(const Capture& capture);

  /// Decodes and updates the scene. `outputs` is not read if the network was not needed.
  Events finish(const std::vector<vision::Tensor>& outputs);

  /// For `tick`, `open_window` and `resume`.
  Scene& scene();

  /// The last frame, corrected and turned, which the boxes refer to. It may point into that frame.
  vision::PictureView picture() const;

  Health health() const;

  /// A shifted view is found by comparing with a small reference (a few KB, versioned). Take it
  /// when an admin saves the drawing, store it, and hand it back after a restart. It is empty until
  /// there has been a usable frame; setting an empty or damaged one turns the check off.
  std::vector<uint8_t> current_view() const;
  void set_reference_view(const std::vector<uint8_t>& view);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace thermocount::pipeline
