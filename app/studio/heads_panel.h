#pragma once

#include <QWidget>

#include "app/studio/session.h"

namespace headwise {

// The map of heads, over a legend that counts and explains the roles.
class HeadsPanel : public QWidget {
 public:
  explicit HeadsPanel(Session& session);
};

}  // namespace headwise
