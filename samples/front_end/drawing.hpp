// Smooth dots, lines and lettering, for plots.
#pragma once
#include <string_view>

#include "samples/front_end/picture.hpp"

/// The colours of lettering and axes, and of grid lines.
inline constexpr Colour ink{0.2, 0.2, 0.25}, faint{0.82, 0.82, 0.82};

struct Spot {
  double x, y;
};

void dot(Picture& picture, Spot centre, double radius, Colour colour);
void line(Picture& picture, Spot from, Spot to, double width, Colour colour);
/// Writes digits and capitals, 12 pixels high, from their lower left corner. Throws for a character
/// that has no glyph.
void write(Picture& picture, Spot at, std::string_view text, Colour colour);
