#include "samples/front_end/picture.hpp"

#include <png.h>

#include <algorithm>
#include <stdexcept>

Colour heat(double level) {
  constexpr Colour stops[] = {
      {0.05, 0.1, 0.35}, {0.1, 0.4, 0.7}, {0.2, 0.7, 0.7}, {0.85, 0.85, 0.45}, {1, 0.98, 0.85}};
  const double position = level > 0 ? std::min(4 * level, 3.999) : 0;
  const auto stop = static_cast<int>(position);
  return stops[stop] + (stops[stop + 1] - stops[stop]) * (position - stop);
}

Picture::Picture(int width, int height, Colour background)
    : width_{width},
      height_{height},
      pixels_(static_cast<std::size_t>(width) * height + 1, background) {}

Colour& Picture::at(double x, double y) {
  if (!(x >= 0 && x < width_ && y >= 0 && y < height_)) return pixels_.back();
  return pixels_[(height_ - 1 - static_cast<std::size_t>(y)) * width_ +
                 static_cast<std::size_t>(x)];
}

void Picture::disc(double x, double y, double radius, Colour colour) {
  const auto reach = static_cast<int>(radius);
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      if (dx * dx + dy * dy <= radius * radius) at(x + dx, y + dy) = colour;
    }
  }
}

void Picture::write(const std::string& path) const {
  std::vector<png_byte> bytes;
  for (const Colour colour : pixels_) {
    for (const double part : {colour.x, colour.y, colour.z}) {
      bytes.push_back(static_cast<png_byte>(255 * std::clamp(part, 0.0, 1.0)));
    }
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;
  if (png_image_write_to_file(&image, path.c_str(), 0, bytes.data(), 0, nullptr) == 0) {
    throw std::runtime_error{"cannot write " + path + ": " + image.message};
  }
}
