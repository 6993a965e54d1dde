#pragma once

#include <QDoubleSpinBox>
#include <QSlider>

#include <vector>

#include "app/studio/label.h"
#include "app/studio/session.h"

namespace headwise {

// The target-bits slider, and the file that it stands for.
class PlanPanel : public QWidget {
 public:
  explicit PlanPanel(Session& session);

 private:
  QLayout* make_target();
  QLayout* make_figures();
  QLayout* make_ceilings();
  void show_target();
  void show_plan();

  Session& session_;
  QSlider* slider_ = new QSlider(Qt::Horizontal);
  QDoubleSpinBox* bits_ = new QDoubleSpinBox;
  Label* least_ = new Label({}, Label::Style::note);
  Label* basis_ = new Label({}, Label::Style::note);
  Label* size_ = new Label({}, Label::Style::title);
  Label* exact_size_ = new Label({}, Label::Style::note);
  Label* per_token_ = new Label({}, Label::Style::title);
  Label* kl_ = new Label({}, Label::Style::title);
  Label* kl_note_ = new Label({}, Label::Style::note);
  std::vector<Label*> ceilings_;
};

}  // namespace headwise
