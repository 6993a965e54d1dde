#include "app/studio/format_map.h"

#include <QHelpEvent>
#include <QToolTip>

#include <algorithm>

#include "app/studio/colours.h"
#include "app/studio/text.h"
#include "core/base/byte_size.h"

namespace headwise {
namespace {

// Always kept free, so that the map does not jump as formats come and go.
constexpr int kLegendLines = 2;
constexpr int kGap = 6;

QString kind_of(const StoredTensor& tensor) {
  // In this window, "Head" alone would read as an attention head.
  if (tensor.parts.front().part == Part::head) return "LM head";
  if (tensor.parts.size() == 1) return to_qt(capitalized(name_of(tensor.parts.front().part)));
  QString initials;
  for (const WeightId id : tensor.parts) initials += to_qt(name_of(id.part)).left(1).toUpper();
  return initials;
}

}  // namespace

FormatMap::FormatMap(Session& session) : session_(session) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setAccessibleName("Format of each tensor");
  connect(&session, &Session::model_changed, this, &FormatMap::list_tensors);
  connect(&session, &Session::plan_changed, this, qOverload<>(&QWidget::update));
}

void FormatMap::list_tensors() {
  rows_.clear();
  entries_.clear();
  for (const StoredTensor& tensor : gguf_matrices(session_.model()->architecture())) {
    const QString kind = kind_of(tensor);
    if (!rows_.contains(kind)) rows_.append(kind);
    entries_.push_back({tensor, static_cast<int>(rows_.indexOf(kind))});
  }
  setMaximumHeight(minimumSizeHint().height() + rows_.size() * fontMetrics().height());
  updateGeometry();
}

QSize FormatMap::minimumSizeHint() const {
  const int line = fontMetrics().height();
  return {24 * line, (static_cast<int>(rows_.size()) + 1 + kLegendLines) * line + 2 * kGap};
}

LayerGrid FormatMap::grid() const {
  const int line = fontMetrics().height();
  int margin = 0;
  for (const QString& kind : rows_) margin = std::max(margin, fontMetrics().horizontalAdvance(kind));
  return {.area = rect().adjusted(margin + kGap, line + 2, 0, -kLegendLines * line - kGap),
          .layers = session_.model()->architecture().layer_count(),
          .rows = static_cast<int>(rows_.size())};
}

QRect FormatMap::cell(const LayerGrid& cells, const Entry& entry) {
  const WeightId id = entry.tensor.parts.front();
  if (id.in_block()) return cells.cell(id.layer, entry.row);
  return cells.cell(0, entry.row).united(cells.cell(cells.layers - 1, entry.row));
}

const Format& FormatMap::format_of(const Entry& entry) const { return *session_.plan().formats.at(entry.tensor.name); }

bool FormatMap::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || entries_.empty()) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const LayerGrid cells = grid();
  const auto target = [&](const Entry& entry) { return cell(cells, entry).adjusted(0, 0, 1, 1); };
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return target(entry).contains(help->pos()); });
  if (found == entries_.end()) {
    QToolTip::hideText();
    return true;
  }
  const Format& format = format_of(*found);
  QToolTip::showText(help->globalPos(),
                     formatted("{}\n{}, {:.2f} bits per weight, {}", found->tensor.name, format.name, format.bits(),
                               format_byte_size(gguf_matrix_bytes(found->tensor, format))),
                     this, target(*found));
  return true;
}

void FormatMap::paintEvent(QPaintEvent*) {
  if (entries_.empty()) return;
  QPainter painter(this);
  const LayerGrid cells = grid();
  painter.setPen(muted_colour(palette()));
  cells.paint_layer_numbers(painter);
  painter.drawText(QRect(0, 0, cells.area.left(), fontMetrics().height()), Qt::AlignLeft, "Layer");
  for (int row = 0; row < cells.rows; ++row) {
    const QRect first = cells.cell(0, row);
    painter.drawText(QRect(0, first.top(), first.left(), first.height()), Qt::AlignVCenter | Qt::TextDontClip,
                     rows_[row]);
  }
  for (const Entry& entry : entries_) {
    const QRect box = cell(cells, entry);
    const Format& format = format_of(entry);
    const QColor colour = format_colour(format);
    painter.fillRect(box, colour);
    if (box.width() < 4 * fontMetrics().height()) continue;
    painter.setPen(ink_on(colour));
    painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, to_qt(format.name));
  }
  paint_legend(painter, cells.area.bottom() + kGap);
}

void FormatMap::paint_legend(QPainter& painter, int top) const {
  const int line = fontMetrics().height();
  const int swatch = line * 2 / 3;
  painter.setPen(palette().color(QPalette::WindowText));
  QPoint at(0, top);
  for (const Format& format : formats()) {
    if (std::ranges::none_of(session_.plan().formats, [&](const auto& entry) { return entry.second == &format; }))
      continue;
    const QString name = to_qt(format.name);
    const int length = swatch + 4 + fontMetrics().horizontalAdvance(name);
    if (at.x() + length > width()) at = {0, at.y() + line};
    painter.fillRect(at.x(), at.y() + (line - swatch) / 2, swatch, swatch, format_colour(format));
    painter.drawText(at.x() + swatch + 4, at.y() + fontMetrics().ascent(), name);
    at.rx() += length + 2 * kGap;
  }
}

}  // namespace headwise
