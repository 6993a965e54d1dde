#pragma once

#include <QWidget>

#include <vector>

#include "app/studio/layer_grid.h"
#include "app/studio/session.h"

namespace headwise {

// The format that the plan gives each tensor, with layers across and kinds of tensor down.
class FormatMap : public QWidget {
  Q_OBJECT

 public:
  explicit FormatMap(Session& session);

  QSize minimumSizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  struct Entry {
    StoredTensor tensor;
    int row;
  };

  void list_tensors();
  LayerGrid grid() const;
  // A tensor outside the blocks takes its whole row.
  static QRect cell(const LayerGrid& cells, const Entry& entry);
  const Format& format_of(const Entry& entry) const;
  void paint_legend(QPainter& painter, int top) const;

  Session& session_;
  QStringList rows_;
  std::vector<Entry> entries_;
};

}  // namespace headwise
