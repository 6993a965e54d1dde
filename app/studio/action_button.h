#pragma once

#include <QAction>
#include <QPushButton>

namespace headwise {

// A large button that does what a menu's action does, and is enabled when that is.
QPushButton* button_for(QAction* action);

}  // namespace headwise
