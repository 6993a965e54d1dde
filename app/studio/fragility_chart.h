#pragma once

#include <QWidget>

#include <span>

#include "core/profile/heads.h"

class QChart;
class QLineSeries;
class QLogValueAxis;
class QValueAxis;

namespace headwise {

// One head's QFS against bits, beside its role's median. It takes plain data, and is the only user of QtCharts.
class FragilityChart : public QWidget {
 public:
  FragilityChart();

  // The axis is set by all of `heads`, so that curves can be compared from one selection to the next.
  void show_head(const HeadProfile& head, std::span<const HeadProfile> heads);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void apply_colours();
  void show_value(QPointF point, bool entered);

  HeadProfile head_;
  QChart* chart_;
  QLineSeries* median_;
  QLineSeries* curve_;
  QValueAxis* bits_;
  QLogValueAxis* qfs_;
};

}  // namespace headwise
