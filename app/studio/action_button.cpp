#include "app/studio/action_button.h"

namespace headwise {

QPushButton* button_for(QAction* action) {
  auto* button = new QPushButton(action->text().remove('&'));
  button->setObjectName(action->objectName());
  button->setMinimumSize(button->sizeHint() + QSize(24, 12));
  button->setEnabled(action->isEnabled());
  QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
  QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
  return button;
}

}  // namespace headwise
