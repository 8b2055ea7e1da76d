#include "samples/front_end/drawing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

void dot(Picture& picture, Spot centre, double radius, Colour colour) {
  line(picture, centre, centre, 2 * radius, colour);
}

void line(Picture& picture, Spot from, Spot to, double width, Colour colour) {
  const Spot way{to.x - from.x, to.y - from.y};
  const auto ends = [&](double a, double b) {
    return std::pair{static_cast<int>(std::min(a, b) - width / 2) - 1,
                     static_cast<int>(std::max(a, b) + width / 2) + 1};
  };
  const auto [left, right] = ends(from.x, to.x);
  const auto [bottom, top] = ends(from.y, to.y);
  for (int y = bottom; y <= top; ++y) {
    for (int x = left; x <= right; ++x) {
      const Spot off{x + 0.5 - from.x, y + 0.5 - from.y};
      const double along = std::clamp(
          (off.x * way.x + off.y * way.y) / (way.x * way.x + way.y * way.y + 1e-9), 0.0, 1.0);
      const double distance = std::hypot(off.x - along * way.x, off.y - along * way.y);
      Colour& pixel = picture.at(x, y);
      pixel += (colour - pixel) * std::clamp(width / 2 + 0.5 - distance, 0.0, 1.0);
    }
  }
}

void write(Picture& picture, Spot at, std::string_view text, Colour colour) {
  // A glyph is strokes through points on a grid of 5 by 7, each given as two digits.
  static const std::map<char, std::string_view> glyphs{{'0', "100105163645413010"},
                                                       {'1', "152620 1030"},
                                                       {'2', "0516364544020040"},
                                                       {'3', "05163645443323 334241301001"},
                                                       {'4', "30360242"},
                                                       {'5', "460604344341301001"},
                                                       {'6', "3616050110304142331302"},
                                                       {'7', "064610"},
                                                       {'8', "13040516364544331302011030414233"},
                                                       {'9', "1030414536160504133344"},
                                                       {'.', "2020"},
                                                       {'=', "0242 0444"},
                                                       {'G', "45361605011030414323"},
                                                       {'-', "1333"},
                                                       {'L', "060040"},
                                                       {'U', "060110304146"},
                                                       {'A', "002640 1232"},
                                                       {'C', "4536160501103041"},
                                                       {'D', "00063645413000"},
                                                       {'E', "46060040 0333"},
                                                       {'F', "460600 0333"},
                                                       {'H', "0006 4046 0343"},
                                                       {'I', "1030 2026 1636"},
                                                       {'M', "0006234640"},
                                                       {'N', "00064046"},
                                                       {'O', "100105163645413010"},
                                                       {'P', "00063645443303"},
                                                       {'R', "00063645443303 2340"},
                                                       {'S', "453616050413334241301001"},
                                                       {'T', "2026 0646"},
                                                       {'Y', "062346 2320"},
                                                       {' ', ""}};
  for (const char letter : text) {
    const std::string_view strokes = glyphs.at(letter);
    const auto spot = [&](std::size_t i) {
      return Spot{at.x + 1.8 * (strokes[i] - '0'), at.y + 2.0 * (strokes[i + 1] - '0')};
    };
    for (std::size_t i = 0; i + 3 < strokes.size(); i += 2) {
      if (strokes[i + 2] == ' ') {
        ++i;
      } else {
        line(picture, spot(i), spot(i + 2), 1.4, colour);
      }
    }
    at.x += 11;
  }
}
