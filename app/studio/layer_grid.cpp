#include "app/studio/layer_grid.h"

namespace headwise {
namespace {

// Rounded up, so that it agrees with the division in cell_at.
int edge(int index, int count, int length) { return (index * length + count - 1) / count; }

int label_step(int count, int length, int label_length) {
  for (const int step : {1, 2, 5, 10, 20, 50}) {
    if (step * length >= label_length * count) return step;
  }
  return 100;
}

}  // namespace

QRect LayerGrid::cell(int layer, int row) const {
  const int left = edge(layer, layers, area.width());
  const int top = edge(row, rows, area.height());
  const int room = std::min(area.width() / layers, area.height() / rows);
  const int gap = room >= 16 ? 2 : room >= 4 ? 1 : 0;
  return {area.left() + left, area.top() + top, edge(layer + 1, layers, area.width()) - left - gap,
          edge(row + 1, rows, area.height()) - top - gap};
}

std::optional<QPoint> LayerGrid::cell_at(QPoint point) const {
  if (!area.contains(point)) return std::nullopt;
  const QPoint inside = point - area.topLeft();
  return QPoint(inside.x() * layers / area.width(), inside.y() * rows / area.height());
}

void LayerGrid::paint_layer_numbers(QPainter& painter) const {
  const QFontMetrics metrics = painter.fontMetrics();
  const int step = label_step(layers, area.width(), metrics.horizontalAdvance(QString::number(layers)) + 10);
  for (int layer = 0; layer < layers; layer += step) {
    const QRect below = cell(layer, 0);
    painter.drawText(QRect(below.left(), area.top() - metrics.height() - 2, below.width(), metrics.height()),
                     Qt::AlignCenter | Qt::TextDontClip, QString::number(layer));
  }
}

void LayerGrid::paint_row_numbers(QPainter& painter) const {
  const int step = label_step(rows, area.height(), painter.fontMetrics().height() + 2);
  for (int row = 0; row < rows; row += step) {
    const QRect beside = cell(0, row);
    painter.drawText(QRect(0, beside.top(), area.left() - 6, beside.height()),
                     Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, QString::number(row));
  }
}

}  // namespace headwise
