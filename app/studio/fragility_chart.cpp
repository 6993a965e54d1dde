#include "app/studio/fragility_chart.h"

#include <QChartView>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QLogValueAxis>
#include <QToolTip>
#include <QVBoxLayout>
#include <QValueAxis>

#include <algorithm>
#include <cmath>

#include "app/studio/colours.h"
#include "app/studio/text.h"

namespace headwise {
namespace {

using Curve = decltype(HeadProfile::qfs);

// On a log axis, QtCharts drops a whole series for one value that is not positive and finite.
double drawable(double qfs) {
  constexpr double kFloor = 1e-6;
  constexpr double kCeiling = 1e6;
  return qfs > kFloor ? std::min(qfs, kCeiling) : kFloor;
}

QList<QPointF> points_of(const Curve& curve) {
  QList<QPointF> points;
  for (size_t i = 0; i < curve.size(); ++i) points.append(QPointF(kFragilityBits[i], drawable(curve[i])));
  return points;
}

// At least one of `heads` has the role.
Curve median_curve(std::span<const HeadProfile> heads, Role role) {
  Curve median{};
  for (size_t i = 0; i < median.size(); ++i) {
    std::vector<double> values;
    for (const HeadProfile& head : heads) {
      if (head.role == role) values.push_back(drawable(head.qfs[i]));
    }
    std::ranges::sort(values);
    median[i] = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  }
  return median;
}

// In whole powers of ten, where the axis has its labels. The few lowest values of `heads` would only squeeze the rest.
std::pair<double, double> range_of(std::span<const HeadProfile> heads, const Curve& selected, const Curve& median) {
  std::vector<double> values;
  for (const HeadProfile& head : heads) std::ranges::transform(head.qfs, std::back_inserter(values), drawable);
  std::ranges::sort(values);
  const double least =
      std::min({values[values.size() / 100], drawable(std::ranges::min(selected)), std::ranges::min(median)});
  return {std::pow(10, std::floor(std::log10(least))), std::pow(10, std::floor(std::log10(values.back())) + 1)};
}

}  // namespace

FragilityChart::FragilityChart()
    : chart_(new QChart),
      median_(new QLineSeries),
      curve_(new QLineSeries),
      bits_(new QValueAxis),
      qfs_(new QLogValueAxis) {
  bits_->setRange(kFragilityBits.front() - 0.25, kFragilityBits.back() + 0.25);
  bits_->setTickType(QValueAxis::TicksDynamic);
  bits_->setTickInterval(1);
  bits_->setLabelFormat("%.0f");
  bits_->setTitleText("Bits in Q and K");
  qfs_->setLabelFormat("%g");
  chart_->addAxis(bits_, Qt::AlignBottom);
  chart_->addAxis(qfs_, Qt::AlignLeft);
  for (QLineSeries* series : {median_, curve_}) {
    chart_->addSeries(series);
    series->attachAxis(bits_);
    series->attachAxis(qfs_);
  }
  median_->setName("Role's median");
  curve_->setName("This head");
  curve_->setPointsVisible();
  curve_->setMarkerSize(3.5);
  connect(curve_, &QLineSeries::hovered, this, &FragilityChart::show_value);
  chart_->legend()->setMarkerShape(QLegend::MarkerShapeFromSeries);
  chart_->legend()->setContentsMargins(0, 0, 0, 0);
  chart_->legend()->layout()->setContentsMargins(0, 0, 0, 0);
  chart_->setBackgroundVisible(false);
  chart_->setMargins({});
  chart_->layout()->setContentsMargins(0, 0, 0, 0);

  auto* view = new QChartView(chart_);
  view->setRenderHint(QPainter::Antialiasing);
  view->setFrameShape(QFrame::NoFrame);
  view->setFocusPolicy(Qt::NoFocus);
  view->setAcceptDrops(false);
  view->viewport()->setAutoFillBackground(false);
  view->setAccessibleName("The head's QFS at each number of bits");
  view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(view);
  setMinimumSize(240, 200);
  apply_colours();
}

void FragilityChart::show_head(const HeadProfile& head, std::span<const HeadProfile> heads) {
  head_ = head;
  const Curve median = median_curve(heads, head.role);
  const auto [least, most] = range_of(heads, head.qfs, median);
  // Without the slack, rounding can push the outermost labels off the axis.
  qfs_->setRange(least * 0.9, most * 1.1);
  median_->replace(points_of(median));
  curve_->replace(points_of(head.qfs));
  apply_colours();
}

void FragilityChart::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) apply_colours();
  QWidget::changeEvent(event);
}

void FragilityChart::apply_colours() {
  const QColor muted = muted_colour(palette());
  for (QAbstractAxis* axis : chart_->axes()) {
    axis->setLabelsFont(font());
    axis->setTitleFont(font());
    axis->setLabelsColor(muted);
    axis->setTitleBrush(muted);
    axis->setLineVisible(false);
    axis->setGridLineColor(faint_colour(palette()));
    axis->setTruncateLabels(false);
  }
  chart_->legend()->setFont(font());
  chart_->legend()->setLabelColor(muted);
  median_->setPen(QPen(muted, 1.5, Qt::DashLine));
  curve_->setPen(QPen(role_colour(head_.role), 2.5));
}

// The true value, which the curve may have clamped.
void FragilityChart::show_value(QPointF point, bool entered) {
  if (!entered) return QToolTip::hideText();
  const auto* nearest =
      std::ranges::min_element(kFragilityBits, {}, [&](int bits) { return std::abs(bits - point.x()); });
  QToolTip::showText(QCursor::pos(),
                     formatted("QFS {:.3g} at {} bits", head_.qfs[nearest - kFragilityBits.begin()], *nearest), this);
}

}  // namespace headwise
