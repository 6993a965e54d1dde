#pragma once

#include <QPainter>

#include "core/profile/heads.h"

namespace headwise {

// In one line.
QString meaning_of(Role role);
// Such as "Retrieval, global reach".
std::string role_and_reach(const HeadProfile& head);

// Fills `cell` with the role's colour. A letter goes with it where there is room, so that colour is not the only cue.
void paint_role(QPainter& painter, const QRect& cell, Role role);

}  // namespace headwise
