#include "app/studio/heads_panel.h"

#include <QGridLayout>

#include <algorithm>

#include "app/studio/head_map.h"
#include "app/studio/label.h"
#include "app/studio/role_marks.h"
#include "app/studio/text.h"

namespace headwise {
namespace {

class Swatch : public QWidget {
 public:
  explicit Swatch(Role role) : role_(role) { setFixedSize(fontMetrics().height() + 1, fontMetrics().height() + 1); }

 protected:
  void paintEvent(QPaintEvent*) override {
    QPainter painter(this);
    paint_role(painter, rect(), role_);
  }

 private:
  Role role_;
};

QLayout* make_legend(Session& session) {
  auto* legend = new QGridLayout;
  legend->setHorizontalSpacing(10);
  legend->setVerticalSpacing(3);
  legend->setColumnStretch(3, 1);
  for (const Role role : kRoles) {
    const int row = static_cast<int>(role);
    auto* count = new Label;
    count->setObjectName(formatted("{}_count", name_of(role)));
    legend->addWidget(new Swatch(role), row, 0);
    legend->addWidget(new Label(to_qt(capitalized(name_of(role))), Label::Style::strong), row, 1);
    legend->addWidget(count, row, 2, Qt::AlignRight);
    legend->addWidget((new Label(meaning_of(role), Label::Style::note))->wrapped(), row, 3);
    QObject::connect(&session, &Session::model_changed, count, [&session, count, role] {
      const std::vector<HeadProfile>& heads = session.model()->profile().heads;
      count->setText(heads.empty() ? "–" : to_qt(grouped_digits(std::ranges::count(heads, role, &HeadProfile::role))));
    });
  }
  return legend;
}

}  // namespace

HeadsPanel::HeadsPanel(Session& session) {
  auto* map = new HeadMap(session);
  setFocusProxy(map);
  auto* heading = new QHBoxLayout;
  heading->addWidget(new Label("Heads by role", Label::Style::heading), 1);
  heading->addWidget(new Label("Click a head, or use the arrow keys", Label::Style::note));

  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addLayout(heading);
  column->addWidget(map, 1);
  column->addLayout(make_legend(session));
}

}  // namespace headwise
