#include "app/studio/role_marks.h"

#include "app/studio/colours.h"
#include "app/studio/text.h"

namespace headwise {

QString meaning_of(Role role) {
  constexpr std::array<std::string_view, kRoles.size()> kMeanings{
      "Looks a fixed number of tokens back", "Finds an earlier copy of this token, and reads what followed",
      "Picks out a few tokens by their content", "Spreads its attention widely over the text",
      "Rests on the first token, or attends evenly to all"};
  return to_qt(kMeanings.at(static_cast<size_t>(role)));
}

std::string role_and_reach(const HeadProfile& head) {
  return std::format("{}, {} reach", capitalized(name_of(head.role)), is_global(head.features) ? "global" : "local");
}

void paint_role(QPainter& painter, const QRect& cell, Role role) {
  const QColor colour = role_colour(role);
  painter.fillRect(cell, colour);
  const QFontMetrics metrics = painter.fontMetrics();
  // Residual heads go without, which leaves R to retrieval.
  if (role == Role::residual || cell.height() < metrics.ascent() || cell.width() < metrics.ascent()) return;
  painter.setPen(ink_on(colour));
  painter.drawText(cell, Qt::AlignCenter | Qt::TextDontClip, to_qt(capitalized(name_of(role))).left(1));
}

}  // namespace headwise
