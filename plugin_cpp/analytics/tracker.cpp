#include "analytics/tracker.h"

#include <cmath>
#include <limits>

namespace thermocount::analytics {
namespace {

constexpr int kNone = Assignment::kNone;
constexpr float kLongestFreezeS = 3.5F;  // A thermal camera's shutter closes for 1 to 3 s.
constexpr float kStandingSpeed = 0.15F;
constexpr float kPixelNoise = 8;      // Added to sizes: a tiny box is no steadier than a pixel.
constexpr float kWidestGate = 7;      // Standard deviations.
constexpr float kHurriedSpeed = 3;    // Body sizes a second,
constexpr float kHurriedStep = 0.5F;  // and a frame.
constexpr int kSightingsForPace = 5;
constexpr float kPaceShare = 0.1F;
constexpr size_t kMostOffers = 4;

float square(float value) { return value * value; }
float body_size(const Track& track) { return std::max(track.width.value, track.height.value) + kPixelNoise; }
float width_scale(const Track& track) { return track.width.value + kPixelNoise; }

/// People seen from above have square boxes, and move as fast down the picture as across it.
float vertical_scale(const Track& track) { return std::sqrt(body_size(track) * width_scale(track)); }

Box box_of(const Track& track) {
  const float half_width = track.width.value / 2;
  const float half_height = track.height.value / 2;
  return {track.x.position - half_width, track.y.position - half_height, track.x.position + half_width,
          track.y.position + half_height};
}

/// The variances of a box's centre and size.
struct Noise {
  float x;
  float y;
  float width;
  float height;
};

Noise noise_of(const Track& track, const TrackerTuning& tuning, float confidence) {
  const float doubt = 1 + tuning.weak_noise * (1 - std::min(confidence, 1.F));
  const float size = body_size(track) * doubt;
  return {square(tuning.position_noise * size), square(tuning.vertical_noise * size),
          square(tuning.width_noise * width_scale(track) * doubt), square(tuning.height_noise * size)};
}

}  // namespace

template <typename Predicate>
void Tracker::end_where(Predicate is_over) {
  const auto ends = [&](const Track& track) {
    if (!is_over(track)) return false;
    ended_.push_back(track.id);
    return true;
  };
  tracks_.erase(std::remove_if(tracks_.begin(), tracks_.end(), ends), tracks_.end());
}

void Tracker::expire(CaptureTime now) {
  ended_.clear();
  const float frozen_s = frozen_until_ ? seconds(*frozen_until_ - updated_) : 0;
  const auto oldest = now - std::chrono::milliseconds(std::lround((tuning_.lost_s + frozen_s) * 1e3F));
  end_where([&](const Track& track) { return track.last_seen < oldest; });
}

void Tracker::end_all() {
  ended_.clear();
  end_where([](const Track&) { return true; });
}

/// Walkers whose boxes all repeat exactly have not stopped: the video has.
bool Tracker::is_frozen(CaptureTime now, const std::vector<Detection>& detections) const {
  const auto same = [](const Detection& a, const Detection& b) {
    return a.box == b.box && a.confidence == b.confidence;
  };
  const auto walks = [](const Track& track) {
    return track.detection != kNone &&
           std::hypot(track.x.velocity, track.y.velocity) > kStandingSpeed * body_size(track);
  };
  return std::equal(detections.begin(), detections.end(), previous_.begin(), previous_.end(), same) &&
         seconds(now - updated_) <= kLongestFreezeS && std::any_of(tracks_.begin(), tracks_.end(), walks);
}

/// People either walked on unseen or really stood still; the first new boxes tell which.
void Tracker::thaw(CaptureTime now, const std::vector<Detection>& detections, float confidence) {
  const std::vector<Track> before = tracks_;
  const auto fit_since = [&](CaptureTime start) {
    predict(seconds(now - start));
    const float gain = associate(detections, confidence, Pass::kSure);
    tracks_ = before;
    return gain;
  };
  if (fit_since(*frozen_until_) > fit_since(updated_)) updated_ = *frozen_until_;
  frozen_until_.reset();
}

void Tracker::predict(float step_s) {
  for (Track& track : tracks_) {
    const float size = body_size(track);
    const float brisk = square(tuning_.brisk_wander) * (square(track.x.velocity) + square(track.y.velocity));
    const float across = square(tuning_.wander * size) + brisk;
    track.x = track.x.after(step_s, across);
    track.y = track.y.after(step_s, across * square(tuning_.vertical_share * vertical_scale(track) / size));
    track.width.variance += square(tuning_.width_drift * width_scale(track)) * step_s;
    track.height.variance += square(tuning_.height_drift * size) * step_s;
    track.detection = kNone;
  }
}

/// The gain of a pair is its log likelihood, with Student's t for the errors.
void Tracker::offer_boxes(const Track& track, const std::vector<Detection>& detections, float full_gain) {
  const Noise noise = noise_of(track, tuning_, track.confidence);
  const Noise spread{noise.x + track.x.position_variance, noise.y + track.y.position_variance,
                     noise.width + track.width.variance, noise.height + track.height.variance};
  const Noise weight{1 / spread.x, 1 / spread.y, 1 / spread.width, 1 / spread.height};
  const float vagueness = -0.5F * std::log((noise.x * weight.x) * (noise.y * weight.y) * (noise.width * weight.width) *
                                           (noise.height * weight.height));
  const float best_gain = full_gain - vagueness - (track.last_seen < updated_ ? tuning_.missed_cost : 0) -
                          (track.sightings == 1 ? tuning_.newcomer_cost : 0);
  if (!(best_gain > 0)) return;

  const float steepness = (tuning_.tail + 4) / 2;
  const float most_error = std::min(square(kWidestGate), tuning_.tail * (std::exp(best_gain / steepness) - 1));
  const Point at{track.x.position, track.y.position};
  const Point reach{std::sqrt(most_error * spread.x), std::sqrt(most_error * spread.y)};
  offers_.clear();
  grid_.each_in({at.x - reach.x, at.y - reach.y, at.x + reach.x, at.y + reach.y}, [&](int column) {
    const Detection& detection = detections[candidates_[column]];
    const Point miss = centres_[column] - at;
    const float error = square(miss.x) * weight.x + square(miss.y) * weight.y +
                        square(detection.box.width() - track.width.value) * weight.width +
                        square(detection.box.height() - track.height.value) * weight.height;
    if (error < most_error && detection.class_index == track.class_index) {
      offers_.emplace_back(error, column);
    }
  });
  if (offers_.size() > kMostOffers) {
    std::nth_element(offers_.begin(), offers_.begin() + kMostOffers, offers_.end());
    offers_.resize(kMostOffers);
  }
  for (const auto& [error, column] : offers_) {
    const float unlike = std::abs(detections[candidates_[column]].confidence - track.confidence);
    const float gain = best_gain - steepness * std::log(1 + error / tuning_.tail) - tuning_.confidence_cost * unlike;
    if (gain > 0) assignment_.offer(column, gain);
  }
}

/// Newcomers who found no box at a walker's pace may be runners or cyclists. Says if there are any.
bool Tracker::allow_for_hurry(float step_s) {
  bool any = false;
  for (Track& track : tracks_) {
    if (track.sightings > 1 || track.detection != kNone) continue;
    const float speed = body_size(track) * std::min(kHurriedSpeed, kHurriedStep / std::max(step_s, 1e-3F));
    track.x.doubt_velocity(square(speed), step_s);
    track.y.doubt_velocity(square(speed * vertical_scale(track) / body_size(track)), step_s);
    any = true;
  }
  return any;
}

float Tracker::associate(const std::vector<Detection>& detections, float confidence, Pass pass) {
  const bool weak = pass == Pass::kWeak;
  taken_.assign(detections.size(), 0);
  for (const Track& track : tracks_) {
    if (track.detection != kNone) taken_[track.detection] = 1;
  }
  candidates_.clear();
  centres_.clear();
  for (int index = 0; index < static_cast<int>(detections.size()); ++index) {
    const Detection& detection = detections[index];
    if (taken_[index] != 0 || (detection.confidence < confidence * tuning_.start_share) != weak) continue;
    if (detection.confidence < confidence * kWeakShare) continue;
    candidates_.push_back(index);
    centres_.push_back(detection.box.centre());
  }
  if (candidates_.empty()) return 0;
  grid_.assign(centres_);
  assignment_.reset(static_cast<int>(candidates_.size()));
  for (const Track& track : tracks_) {
    if (track.detection == kNone && (pass != Pass::kHurried || track.sightings == 1)) {
      offer_boxes(track, detections, weak ? tuning_.weak_match_gain : tuning_.match_gain);
    }
    assignment_.add_row();
  }
  for (int row = 0; row < static_cast<int>(tracks_.size()); ++row) {
    const int column = assignment_.column_of(row);
    if (column != kNone) tracks_[row].detection = candidates_[column];
  }
  return assignment_.total_gain();
}

void Tracker::observe(Track& track, const Detection& detection) {
  const Noise noise = noise_of(track, tuning_, detection.confidence);
  const Point centre = detection.box.centre();
  track.x.observe(centre.x, noise.x);
  track.y.observe(centre.y, noise.y);
  track.width.observe(detection.box.width(), noise.width);
  track.height.observe(detection.box.height(), noise.height);
  track.confidence = detection.confidence;
  if (track.sightings < std::numeric_limits<int>::max()) ++track.sightings;
  if (track.sightings == kSightingsForPace) {
    const Point pace = Point{square(track.x.velocity), square(track.y.velocity)} * (1 / square(body_size(track)));
    usual_pace_ = usual_pace_ + (pace - usual_pace_) * kPaceShare;
  }
}

void Tracker::start(CaptureTime now, const Detection& detection, int index) {
  last_id_ = last_id_ == std::numeric_limits<int>::max() ? 1 : last_id_ + 1;
  Track& track = tracks_.emplace_back();
  track.id = last_id_;
  track.class_index = detection.class_index;
  track.confidence = detection.confidence;
  track.sightings = 1;
  track.first_seen = track.last_seen = now;
  track.detection = index;
  track.width.value = detection.box.width();
  track.height.value = detection.box.height();
  const Noise noise = noise_of(track, tuning_, detection.confidence);
  const Point centre = detection.box.centre();
  track.width.variance = noise.width;
  track.height.variance = noise.height;
  const float size = body_size(track);
  const Point spread = Point{size, tuning_.vertical_share * vertical_scale(track)} * tuning_.start_speed;
  // Where people hurry, as on a cycle path, the next one probably does too.
  const Point usual = usual_pace_ * (2 * square(size));
  track.x = {centre.x, 0, noise.x, 0, std::max(square(spread.x), usual.x)};
  track.y = {centre.y, 0, noise.y, 0, std::max(square(spread.y), usual.y)};
}

bool Tracker::update(CaptureTime now, Size picture, std::vector<Detection>& detections, float confidence) {
  if (is_frozen(now, detections)) {
    frozen_until_ = now;
    ended_.clear();
    detections = previous_;
    return false;
  }
  expire(now);
  if (frozen_until_) thaw(now, detections, confidence);
  const float step_s = std::max(0.F, seconds(now - updated_));
  predict(step_s);
  associate(detections, confidence, Pass::kSure);
  associate(detections, confidence, Pass::kWeak);
  if (allow_for_hurry(step_s)) associate(detections, confidence, Pass::kHurried);
  updated_ = now;

  for (Detection& detection : detections) detection.id = 0;
  for (Track& track : tracks_) {
    if (track.detection == kNone) continue;
    observe(track, detections[track.detection]);
    track.last_seen = now;
    detections[track.detection].id = track.id;
  }
  const Box view{0, 0, static_cast<float>(picture.width), static_cast<float>(picture.height)};
  end_where([&](const Track& track) {
    if (track.detection != kNone) return false;
    const Box box = box_of(track);
    return track.sightings == 1 || shared_area(box, view) < 0.25F * box.area();
  });
  for (int index = 0; index < static_cast<int>(detections.size()); ++index) {
    const Detection& detection = detections[index];
    if (detection.id == 0 && detection.confidence >= confidence * tuning_.start_share) start(now, detection, index);
  }

  const float sure = confidence + tuning_.start_margin * (1 - confidence);
  for (Track& track : tracks_) {
    track.box = box_of(track);
    track.reported = track.reported || track.confidence >= confidence;
    const float coast_s = std::min(tuning_.coast_s, seconds(track.last_seen - track.first_seen) / 2);
    const bool present = track.detection != kNone || seconds(now - track.last_seen) < coast_s;
    track.shown = track.sightings == 1 ? track.confidence >= sure : track.reported && present;
  }
  previous_ = detections;
  return true;
}

}  // namespace thermocount::analytics
