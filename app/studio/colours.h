#pragma once

#include <QColor>
#include <QPalette>

#include "core/grids/format.h"
#include "core/profile/roles.h"

namespace headwise {

// Grey and four of Okabe and Ito's colours, which stay apart under each common kind of colour blindness.
QColor role_colour(Role role);
// From violet for the narrowest to yellow for the widest.
QColor format_colour(const Format& format);

// Black or white, whichever reads better on `background`.
QColor ink_on(const QColor& background);
QColor muted_colour(const QPalette& palette);
// For grid lines and empty cells.
QColor faint_colour(const QPalette& palette);
QColor panel_colour(const QPalette& palette);
QColor error_colour(const QPalette& palette);

}  // namespace headwise
