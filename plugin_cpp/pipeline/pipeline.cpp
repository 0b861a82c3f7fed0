#include "pipeline/pipeline.h"

#include <utility>

#include "analytics/fixtures.h"
#include "vision/suppress.h"
#include "vision/view_watch.h"

namespace thermocount::pipeline {
namespace {

using namespace std::chrono_literals;
using vision::Detection;

constexpr auto kFrozenAfter = 4s;  // Longer than the calibration shutter.
constexpr auto kFullCheckEvery = 1s;
constexpr auto kEmptyBeforeIdle = 2s;
constexpr float kNearlySomeone = 0.85F;   // Of the threshold: noise could lift such a box over it.
constexpr float kNoFixture = 0.35F;       // Of the way from the model's threshold to 1.
constexpr float kLeastPersonHeight = 12;  // In the network's pixels.
constexpr float kLeastSensorHeight = 8;   // In the sensor's, if the picture is enlarged.
constexpr float kFootageMemory = 8;       // Frames.
constexpr float kSizeMemory = 200;        // People.

/// A model's threshold is set for single pictures, where a warm post must not count. A post crosses
/// no line, so tracks can start lower, and find people who never look quite certain.
analytics::TrackerTuning tracking() {
  analytics::TrackerTuning tuning;
  tuning.start_share = 0.7F;
  return tuning;
}

std::vector<int> wanted_classes(const ModelRecord& model, const Site& site) {
  try {
    return model.class_indices(site.classes.empty() ? model.reported : site.classes);
  } catch (const std::invalid_argument& error) {
    throw SiteError(std::string("classes: ") + error.what());
  }
}

}  // namespace

struct Pipeline::Parts {
  ModelRecord model;
  Feed feed;
  Site site;
  std::vector<int> classes;
  float confidence = 0;
  vision::Preparer preparer;
  Scene scene;

  Moment now;
  bool network_needed = false;
  vision::Picture last_input;
  std::vector<int8_t> signed_input;
  CaptureTime changed_at;
  std::vector<Detection> detections;
  vision::DensityMap density;
  analytics::Fixtures fixtures;
  float footage_share = 0;  // Of recent frames, those that a sensor took of the same scene.
  std::vector<vision::Box> fixture_boxes;

  vision::Thumbnail thumbnail;
  vision::Picture checked_thumbnail;  // As it was when the network last ran.
  CaptureTime checked_at;
  std::optional<CaptureTime> someone_at;
  vision::ViewWatch view;
  std::optional<CaptureTime> viewed_at;
  float small_share = 0;
  Health health;

  Parts(ModelRecord record, Feed kind)
      : model(std::move(record)), feed(kind), preparer(model.input), scene(site, model.classes, 0, tracking()) {}

  bool is_idle(std::chrono::microseconds step) const {
    const bool empty = !someone_at || now.capture - *someone_at > kEmptyBeforeIdle;
    return empty && now.capture + step - checked_at <= kFullCheckEvery &&
           !vision::has_changed(checked_thumbnail, thumbnail.picture());
  }

  void note_anyone(const Frame& frame) {
    const auto may_be_someone = [this](const Detection& detection) {
      return detection.confidence >= confidence * kNearlySomeone && !scene.is_masked(detection);
    };
    if (frame.count > 0 || std::any_of(detections.begin(), detections.end(), may_be_someone)) someone_at = now.capture;
  }

  void check_picture(const Capture& capture, const vision::Picture& input) {
    const vision::PictureView content{input.pixels.data(), preparer.layout().content, input.size.width};
    const vision::Size sensed = preparer.layout().picture;
    const vision::Size detail = sensed.width < content.size.width ? sensed : content.size;
    const vision::Picture& small =
        thumbnail.update(content, {detail.width / vision::kThumbnailStep, detail.height / vision::kThumbnailStep});
    health.featureless = vision::is_featureless(small);
    health.frozen = feed == Feed::kLive && !health.featureless && now.capture - changed_at > kFrozenAfter;
    // Models without boxes are those for ordinary cameras.
    health.colour_palette = !model.levels.empty() && vision::is_coloured(capture.chroma);
    if (feed == Feed::kLive && health.usable() && (!viewed_at || now.capture - *viewed_at >= 1s)) {
      viewed_at = now.capture;
      view.add(content);
    }
    health.view_shifted = view.shifted();
  }

  void check_sizes(const Frame& frame) {
    const vision::Layout& layout = preparer.layout();
    const float least = std::max(layout.to_picture({0, 0, 0, kLeastPersonHeight}).bottom, kLeastSensorHeight);
    for (const Detection& result : frame.results) {
      small_share += ((result.box.height() < least ? 1.F : 0.F) - small_share) * (1 / kSizeMemory);
    }
    health.people_too_small = small_share > (health.people_too_small ? 0.4F : 0.5F);
  }

  void decode(const std::vector<vision::Tensor>& outputs) {
    const float weakest = confidence * (feed == Feed::kPictures ? 1 : analytics::kWeakShare);
    detections = model.detections(outputs, preparer.layout(), classes, std::min(weakest, model.confidence));
    density = model.density_map(outputs, preparer.layout());
    for (const Detection& found : detections) {
      if (found.confidence < model.confidence) break;
      if (found.confidence < confidence && model.classes[found.class_index] == "person") {
        density.witnesses.push_back(found.box.feet());
      }
    }
    vision::suppress_weak_parts(detections, confidence);
    if (feed != Feed::kPictures && site.ignore_fixtures) take_out_fixtures();
  }

  void take_out_fixtures() {
    const float sure = model.confidence + kNoFixture * (1 - model.confidence);
    // In a photograph nobody stirs.
    const float least = footage_share > 0.5F ? confidence * kNearlySomeone : sure;
    fixture_boxes.clear();
    for (const Detection& taken :
         fixtures.take_out(now.capture, thumbnail.picture(), preparer.layout().picture, detections, least, sure)) {
      if (scene.is_masked(taken)) continue;
      fixture_boxes.push_back(taken.box);
      // If they are people after all, the density map still counts their crowd.
      if (model.classes[taken.class_index] == "person") density.witnesses.push_back(taken.box.feet());
    }
  }

  Events without_count() {
    Events events = scene.tick(now);
    events.frame.size = preparer.layout().picture;
    return events;
  }
};

Pipeline::Pipeline(ModelRecord model, const Site& site, Feed feed)
    : parts_(std::make_unique<Parts>(std::move(model), feed)) {
  apply(site);
}
Pipeline::~Pipeline() = default;

void Pipeline::apply(const Site& site) {
  Parts& parts = *parts_;
  parts.classes = wanted_classes(parts.model, site);
  parts.confidence = static_cast<float>(site.confidence.value_or(parts.model.confidence));
  parts.scene.apply(site, parts.confidence);
  const bool remounted = !(site.mounting == parts.site.mounting);
  if (remounted) parts.preparer = vision::Preparer(parts.model.input, site.mounting);
  if (remounted || site.capture != parts.site.capture) {
    // The watch averages over seconds, so the next reference would be of the old picture.
    parts.view = vision::ViewWatch();
    parts.viewed_at.reset();
  }
  if (remounted || !site.ignore_fixtures) {
    parts.fixtures = {};
    parts.fixture_boxes.clear();
  }
  parts.site = site;
  parts.checked_thumbnail = {};
}

NetworkInput Pipeline::prepare(const Capture& capture) {
  Parts& parts = *parts_;
  const auto step = capture.time.capture - parts.now.capture;
  parts.now = capture.time;
  const vision::Picture& input = parts.preparer.prepare(capture.luma);
  parts.footage_share +=
      ((vision::is_next_take(parts.last_input, input) ? 1.F : 0.F) - parts.footage_share) * (1 / kFootageMemory);
  if (input.pixels != parts.last_input.pixels) {
    parts.changed_at = capture.time.capture;
    parts.last_input = input;
  }
  parts.check_picture(capture, input);

  parts.network_needed =
      parts.feed == Feed::kPictures || (parts.health.usable() && !(parts.site.idle && parts.is_idle(step)));
  if (parts.network_needed) {
    parts.checked_at = capture.time.capture;
    parts.checked_thumbnail = parts.thumbnail.picture();
    parts.signed_input.resize(input.pixels.size());
    std::transform(input.pixels.begin(), input.pixels.end(), parts.signed_input.begin(),
                   [](uint8_t grey) { return static_cast<int8_t>(grey - 128); });
  }
  return {parts.network_needed, input.size, parts.signed_input.data()};
}

Events Pipeline::finish(const std::vector<vision::Tensor>& outputs) {
  Parts& parts = *parts_;
  const vision::Layout& layout = parts.preparer.layout();
  const bool alone = parts.feed == Feed::kPictures;
  if (alone) parts.scene.start_afresh();
  if (parts.network_needed) parts.decode(outputs);
  Events events = alone || parts.health.usable()
                      ? parts.scene.update(parts.now, layout.picture, parts.detections, parts.density)
                      : parts.without_count();
  if (events.frame.count) events.frame.fixtures = parts.fixture_boxes;
  parts.note_anyone(events.frame);
  parts.check_sizes(events.frame);
  parts.health.too_slow_to_track = events.frame.health.too_slow_to_track;
  events.frame.health = parts.health;
  return events;
}

Scene& Pipeline::scene() { return parts_->scene; }
vision::PictureView Pipeline::picture() const { return parts_->preparer.corrected(); }
Health Pipeline::health() const { return parts_->health; }
std::vector<uint8_t> Pipeline::current_view() const { return parts_->view.current(); }

void Pipeline::set_reference_view(const std::vector<uint8_t>& view) {
  parts_->view.set_reference(view);
  parts_->health.view_shifted = false;
}

}  // namespace thermocount::pipeline
