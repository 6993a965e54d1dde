#include "app/studio/head_inspector.h"

#include <QGridLayout>

#include "app/studio/role_marks.h"
#include "app/studio/text.h"

namespace headwise {
namespace {

struct FeatureRow {
  double HeadFeatures::* value;
  const char* title;
  const char* meaning;
  int decimals = 2;
};

constexpr auto kRows = std::to_array<FeatureRow>({
    {&HeadFeatures::previous_token, "Previous token", "The share of attention on the token just before."},
    {&HeadFeatures::fixed_offset, "Best fixed offset", "The largest share of attention at any one short distance."},
    {&HeadFeatures::position_correlation, "Follows position",
     "The rank correlation between a token's position and that of the token it attends to most."},
    {&HeadFeatures::induction, "Induction",
     "In repeated text, the share of attention on the token that followed this one before."},
    {&HeadFeatures::needle, "Far match", "The same for a phrase that is repeated from hundreds of tokens back."},
    {&HeadFeatures::first_token, "First token", "The share of attention on the first token, where idle heads rest."},
    {&HeadFeatures::entropy, "Entropy", "How widely attention is spread: 0 is on one token, and 1 is even over all."},
    {&HeadFeatures::variation, "Variation", "How much the pattern changes from one text to the next."},
    {&HeadFeatures::distance, "Mean distance", "How many tokens back attention goes, leaving out the first token.", 1},
    {&HeadFeatures::far, "Far attention", "The share of attention that goes beyond the local reach of 256 tokens."},
    {&HeadFeatures::output_size, "Output size", "The root mean square of the head's output."},
    {&HeadFeatures::output_share, "Relative output", "That size over the mean of the layer's heads."},
});
static_assert(kRows.size() == kHeadFeatures.size() && kLocalReach == 256);

}  // namespace

HeadInspector::HeadInspector(Session& session) : session_(session) {
  auto* details = new QVBoxLayout(details_);
  details->setContentsMargins({});
  details->addLayout(make_features());
  details->addSpacing(8);
  details->addWidget((new Label("Fragility (QFS)", Label::Style::strong))
                         ->explained("How far rounding Q and K moves this head's attention (as KL), over the size of "
                                     "its mean output. Higher is more fragile."));
  details->addWidget(chart_, 1);

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(heading_->named("head"));
  column->addWidget(role_->named("role")->wrapped());
  column->addWidget(details_, 1);
  column->addStretch();
  setMinimumWidth(chart_->minimumWidth());
  connect(&session, &Session::selection_changed, this, &HeadInspector::refresh);
}

QLayout* HeadInspector::make_features() {
  auto* table = new QGridLayout;
  table->setVerticalSpacing(3);
  for (const FeatureRow& feature : kRows) {
    const auto row = static_cast<int>(values_.size());
    values_.push_back((new Label)->explained(feature.meaning));
    table->addWidget((new Label(feature.title))->explained(feature.meaning), row, 0);
    table->addWidget(values_.back(), row, 1, Qt::AlignRight);
  }
  return table;
}

void HeadInspector::refresh() {
  const auto selected = session_.selection();
  const HeadProfile* head = selected ? session_.model()->head(*selected) : nullptr;
  details_->setVisible(head != nullptr);
  if (head == nullptr) {
    heading_->setText("Selected head");
    role_->setText("A head's scores and fragility appear here once the heads have been profiled.");
    return;
  }
  heading_->setText(formatted("Layer {}, head {}", head->layer, head->head));
  role_->setText(to_qt(role_and_reach(*head)));
  for (size_t row = 0; row < kRows.size(); ++row) {
    values_[row]->setText(formatted("{:.{}f}", head->features.*kRows[row].value, kRows[row].decimals));
  }
  chart_->show_head(*head, session_.model()->profile().heads);
}

}  // namespace headwise
