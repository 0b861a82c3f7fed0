#include "service/jpeg.h"

// jpeglib.h needs FILE and size_t first.
#include <cstdio>
#include <cstdlib>
//
#include <jpeglib.h>

namespace thermocount::service {

std::string to_jpeg(vision::PictureView picture) {
  constexpr int kQuality = 80;
  jpeg_compress_struct encoder{};
  jpeg_error_mgr errors{};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&encoder, &bytes, &size);
  encoder.image_width = picture.size.width;
  encoder.image_height = picture.size.height;
  encoder.input_components = 1;
  encoder.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, kQuality, TRUE);
  encoder.dct_method = JDCT_IFAST;
  jpeg_start_compress(&encoder, TRUE);
  for (int y = 0; y < picture.size.height; ++y) {
    auto* row = const_cast<JSAMPLE*>(picture.row(y));
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  std::string jpeg(reinterpret_cast<const char*>(bytes), size);
  std::free(bytes);
  return jpeg;
}

}  // namespace thermocount::service
