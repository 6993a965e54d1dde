#pragma once

#include <QPainter>

#include <optional>

namespace headwise {

// The geometry of a painted map with a column for each layer. Cell edges fall on whole pixels, so they stay sharp.
struct LayerGrid {
  QRect area;
  int layers = 0;
  int rows = 0;

  // Without the gap to its neighbours.
  QRect cell(int layer, int row) const;
  // The layer as x, and the row as y.
  std::optional<QPoint> cell_at(QPoint point) const;

  // In the line above the area and the margin to its left. They skip numbers where all would not fit.
  void paint_layer_numbers(QPainter& painter) const;
  void paint_row_numbers(QPainter& painter) const;
};

}  // namespace headwise
