#include "app/studio/plan_panel.h"

#include <QGridLayout>

#include <cmath>

#include "app/studio/format_map.h"
#include "app/studio/text.h"
#include "core/base/byte_size.h"

namespace headwise {
namespace {

constexpr double kStepsPerBit = 100;

int steps_of(double bits) { return static_cast<int>(std::lround(bits * kStepsPerBit)); }

}  // namespace

PlanPanel::PlanPanel(Session& session) : session_(session) {
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(4);
  column->addLayout(make_target());
  column->addSpacing(6);
  column->addLayout(make_figures());
  column->addSpacing(8);
  column->addWidget(new Label("Format of each tensor", Label::Style::strong));
  column->addWidget(basis_->named("basis"));
  column->addWidget(new FormatMap(session), 1);
  column->addSpacing(4);
  column->addLayout(make_ceilings());
  column->addStretch();

  connect(slider_, &QSlider::valueChanged, this, [this](int steps) { session_.set_target_bits(steps / kStepsPerBit); });
  connect(bits_, &QDoubleSpinBox::valueChanged, &session, &Session::set_target_bits);
  connect(&session, &Session::plan_changed, this, &PlanPanel::show_target);
  connect(&session, &Session::plan_changed, this, &PlanPanel::show_plan);
}

QLayout* PlanPanel::make_target() {
  const QString title = "Target bits per weight";
  slider_->setAccessibleName(title);
  slider_->setSingleStep(steps_of(0.05));
  slider_->setPageStep(steps_of(0.5));
  bits_->setAccessibleName(title);
  bits_->setLocale(QLocale::c());
  bits_->setSingleStep(0.05);
  bits_->setKeyboardTracking(false);
  bits_->setAlignment(Qt::AlignRight);
  bits_->setCorrectionMode(QAbstractSpinBox::CorrectToNearestValue);

  auto* heading = new QHBoxLayout;
  heading->addWidget((new Label(title, Label::Style::heading))
                         ->explained("The most that the whole GGUF file may take, in bits for each of the model's "
                                     "weights. At 16, nothing is rounded."),
                     1);
  heading->addWidget(bits_);
  auto* track = new QHBoxLayout;
  track->setSpacing(8);
  track->addWidget(least_->explained("The smallest file that the formats allow for this model."));
  track->addWidget(slider_, 1);
  track->addWidget(new Label(formatted("{}", kMostBits), Label::Style::note));
  auto* target = new QVBoxLayout;
  target->addLayout(heading);
  target->addLayout(track);
  return target;
}

QLayout* PlanPanel::make_figures() {
  auto* figures = new QGridLayout;
  figures->setVerticalSpacing(0);
  int column = 0;
  const auto add = [&](const QString& title, Label* value, Label* note, const QString& meaning) {
    int row = 0;
    for (Label* label : {new Label(title), value, note}) {
      // Otherwise the columns would shift with their digits during a drag.
      label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      figures->addWidget(label->explained(meaning), row++, column);
    }
    figures->setColumnMinimumWidth(
        column, fontMetrics().horizontalAdvance(column == 0 ? "000,000,000,000 bytes " : "without KV cache "));
    figures->setColumnStretch(column++, 1);
  };
  add("File size", size_->named("size"), exact_size_->named("exact_size"),
      "The size of the exported file. It is exact once profiling has measured the costs.");
  add("Bytes per token", per_token_->named("per_token"), new Label("without KV cache", Label::Style::note),
      "The weights that a runtime reads to generate one token.");
  add("Predicted KL", kl_->named("kl"), kl_note_,
      "How far the file's next-token probabilities are predicted to stray from the original's, in nats. Lower is "
      "better. An export measures the real figure.");
  return figures;
}

QLayout* PlanPanel::make_ceilings() {
  constexpr int kColumns = 2;
  auto* table = new QGridLayout;
  table->setVerticalSpacing(2);
  table->addWidget(new Label("Speed ceilings, in tokens a second", Label::Style::strong), 0, 0, 1, -1);
  table->addWidget(new Label("Bandwidth over bytes per token. Real speeds are lower.", Label::Style::note), 1, 0, 1,
                   -1);
  const std::vector<Ceiling> devices = ceilings(1);
  const int rows = (static_cast<int>(devices.size()) + kColumns - 1) / kColumns;
  for (int index = 0; index < std::ssize(devices); ++index) {
    const QString bandwidth = formatted("Memory bandwidth: {} GB/s", devices[index].gigabytes_per_second);
    const int row = 2 + index % rows;
    const int column = 3 * (index / rows);
    Label* value = ceilings_.emplace_back((new Label)->named("ceiling")->explained(bandwidth));
    value->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    value->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    table->addWidget((new Label(to_qt(devices[index].device)))->explained(bandwidth), row, column);
    table->addWidget(value, row, column + 1);
    table->setColumnStretch(column + 1, 1);
  }
  table->setColumnMinimumWidth(2, 24);
  return table;
}

void PlanPanel::show_target() {
  const QSignalBlocker quiet_slider(slider_);
  const QSignalBlocker quiet_box(bits_);
  const double least = session_.model()->least_bits();
  least_->setText(formatted("{:.2f}", least));
  slider_->setRange(steps_of(least), steps_of(kMostBits));
  slider_->setValue(steps_of(session_.target_bits()));
  bits_->setRange(least, kMostBits);
  bits_->setValue(session_.target_bits());
}

void PlanPanel::show_plan() {
  const Plan& plan = session_.plan();
  const bool rounds = plan.rounds_anything();
  const bool settled = !rounds || session_.model()->has_costs();
  const bool has_header = session_.model()->profile().gguf_header_bytes > 0;
  size_->setText(to_qt(format_byte_size(plan.bytes)));
  exact_size_->setText(!has_header ? "without the header"
                       : settled   ? formatted("{} bytes", grouped_digits(plan.bytes))
                                   : "provisional");
  per_token_->setText(to_qt(format_byte_size(plan.bytes_per_token)));
  kl_->setText(settled ? to_qt(kl_text(plan.predicted_kl.value_or(0))) : "–");
  kl_note_->setText(settled ? "a prediction" : "needs the costs");
  basis_->setText(!rounds   ? "Nothing is rounded."
                  : settled ? "Bits go where they lower the predicted KL most."
                            : "One width everywhere, until the costs are measured.");

  const std::vector<Ceiling> limits = ceilings(plan.bytes_per_token);
  for (size_t index = 0; index < limits.size(); ++index) {
    const double speed = limits[index].tokens_per_second;
    ceilings_[index]->setText(speed < 100 ? formatted("{:.1f}", speed) : to_qt(grouped_digits(std::llround(speed))));
  }
}

}  // namespace headwise
