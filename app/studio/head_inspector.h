#pragma once

#include <QWidget>

#include <vector>

#include "app/studio/fragility_chart.h"
#include "app/studio/label.h"
#include "app/studio/session.h"

namespace headwise {

// The selected head: the scores behind its role, and its fragility.
class HeadInspector : public QWidget {
 public:
  explicit HeadInspector(Session& session);

 private:
  QLayout* make_features();
  void refresh();

  Session& session_;
  Label* heading_ = new Label({}, Label::Style::heading);
  Label* role_ = new Label({}, Label::Style::note);
  QWidget* details_ = new QWidget;
  std::vector<Label*> values_;
  FragilityChart* chart_ = new FragilityChart;
};

}  // namespace headwise
