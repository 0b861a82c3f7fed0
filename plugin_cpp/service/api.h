#pragma once

#include "service/http.h"
#include "service/station.h"

namespace thermocount::service {

/// The REST interface, as docs/plugin.md describes it. The camera has already checked that the user
/// may enter the prefix, viewer/ or admin/, so nothing under viewer/ writes or shows the picture.
Response handle(Station& station, const Request& request);

}  // namespace thermocount::service
