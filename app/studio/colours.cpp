#include "app/studio/colours.h"

#include <algorithm>
#include <array>

namespace headwise {
namespace {

QColor mixed(const QColor& from, const QColor& to, float share) {
  const auto channel = [&](auto read) { return (from.*read)() * (1 - share) + (to.*read)() * share; };
  return QColor::fromRgbF(channel(&QColor::redF), channel(&QColor::greenF), channel(&QColor::blueF));
}

QColor towards_text(const QPalette& palette, float share) {
  return mixed(palette.color(QPalette::Active, QPalette::Window), palette.color(QPalette::Active, QPalette::WindowText),
               share);
}

}  // namespace

QColor role_colour(Role role) {
  constexpr std::array<QRgb, kRoles.size()> kColours{0xE69F00, 0xD55E00, 0x56B4E9, 0x0072B2, 0x8C8C8C};
  return kColours.at(static_cast<size_t>(role));
}

QColor format_colour(const Format& format) {
  constexpr std::array<QRgb, 5> kViridis{0x5A2A84, 0x3B5C9B, 0x21918C, 0x5EC962, 0xFDE725};
  const auto rank = &format - formats().data();
  const float place = static_cast<float>(rank) / (formats().size() - 1) * (kViridis.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), kViridis.size() - 2);
  const QColor colour = mixed(kViridis.at(below), kViridis.at(below + 1), place - below);
  // Neighbours on the ramp are too alike, so every other one is paler.
  return rank % 2 == 0 ? colour : mixed(colour, Qt::white, 0.35F);
}

QColor ink_on(const QColor& background) { return qGray(background.rgb()) > 125 ? Qt::black : Qt::white; }

QColor muted_colour(const QPalette& palette) { return towards_text(palette, 0.68F); }

QColor faint_colour(const QPalette& palette) { return towards_text(palette, 0.14F); }

QColor panel_colour(const QPalette& palette) { return towards_text(palette, 0.06F); }

QColor error_colour(const QPalette& palette) { return mixed(palette.color(QPalette::Window), 0xE5484D, 0.22F); }

}  // namespace headwise
