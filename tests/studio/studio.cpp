#include "tests/studio/studio.h"

#include <QApplication>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSlider>
#include <QStyle>
#include <QTest>
#include <QThread>

#include "app/studio/text.h"

namespace headwise {

Path fixture_model(const char* name) { return Path(HEADWISE_FIXTURES) / "models" / name; }

Studio::Studio() : session_([this] { return make_machine(); }, {.calibration_tokens = 2048}), window_(session_) {
  window_.resize(1366, 700);
  window_.show();
  if (!QTest::qWaitForWindowActive(&window_)) throw Error("the window did not appear");
}

Studio::~Studio() { hold_jobs(false); }

Machine Studio::make_machine() {
  if (QThread::currentThread() == QApplication::instance()->thread()) {
    made_machine_on_gui_thread_ = true;
  } else {
    held_.wait(true);
  }
  return Machine({.device = DeviceChoice::cpu, .threads = 1, .cache_folder = folder_ / "cache"});
}

void Studio::hold_jobs(bool held) {
  held_ = held;
  held_.notify_all();
}

QWidget& Studio::find(const QString& path) {
  QWidget* found = &window_;
  for (const QString& name : path.split('/')) {
    found = found->findChild<QWidget*>(name);
    if (found == nullptr) throw Error("the window has no {}", path.toStdString());
  }
  return *found;
}

QString Studio::text(const QString& path) {
  const QWidget& widget = find(path);
  if (!widget.isVisible()) throw Error("{} is hidden", path.toStdString());
  return widget.property("text").toString();
}

int64_t Studio::shown_bytes() { return text("exact_size").remove(',').remove(" bytes").toLongLong(); }

void Studio::click(const QString& path) {
  QWidget& button = find(path);
  if (!button.isVisible() || !button.isEnabled()) throw Error("{} cannot be clicked", path.toStdString());
  QTest::mouseClick(&button, Qt::LeftButton);
}

void Studio::choose_from_menu(const char* action) {
  QMenuBar* bar = window_.menuBar();
  QAction* file = bar->actions().front();
  QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(file).center());
  QMenu* menu = file->menu();
  QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(window_.findChild<QAction*>(action)).center());
}

void Studio::answer(const QString& reply) {
  const QWidget* dialog = QApplication::activeModalWidget();
  auto* field = dialog != nullptr ? dialog->findChild<QLineEdit*>() : nullptr;
  if (field == nullptr) throw Error("no dialog asks for text");
  field->setFocus();
  QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
  QTest::sendKeyEvent(QTest::Click, field, Qt::Key_unknown, reply, Qt::NoModifier);
  // A list of completions would take the Enter key.
  if (QWidget* completions = QApplication::activePopupWidget()) completions->close();
  QTest::keyClick(field, Qt::Key_Return);
}

void Studio::press_in_question(const QString& button) {
  if (const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
    for (QAbstractButton* offered : box->buttons()) {
      if (offered->text() == button) return QTest::mouseClick(offered, Qt::LeftButton);
    }
  }
  throw Error("no question offers {}", button.toStdString());
}

void Studio::drop(const Path& path) {
  QMimeData dragged;
  dragged.setUrls({QUrl::fromLocalFile(to_qt(path.string()))});
  const QPoint place = window_.rect().center();
  QDragEnterEvent enter(place, Qt::CopyAction, &dragged, Qt::LeftButton, {});
  QApplication::sendEvent(&window_, &enter);
  if (!enter.isAccepted()) throw Error("the window refused {}", path.string());
  QDropEvent release(place, Qt::CopyAction, &dragged, Qt::LeftButton, {});
  QApplication::sendEvent(&window_, &release);
}

void Studio::drag_slider(double share, const std::function<void()>& each_step) {
  constexpr int kSteps = 4;
  auto& slider = find<QSlider>();
  const int handle = slider.style()->pixelMetric(QStyle::PM_SliderLength, nullptr, &slider);
  const int track = slider.width() - handle;
  const int from = QStyle::sliderPositionFromValue(slider.minimum(), slider.maximum(), slider.value(), track);
  const auto at = [&](int step) {
    return QPoint(handle / 2 + from + qRound((share * track - from) * step / kSteps), slider.height() / 2);
  };
  QTest::mousePress(&slider, Qt::LeftButton, {}, at(0));
  for (int step = 1; step <= kSteps; ++step) {
    QTest::mouseMove(&slider, at(step));
    if (each_step) each_step();
  }
  QTest::mouseRelease(&slider, Qt::LeftButton, {}, at(kSteps));
}

void Studio::open(const Path& path) {
  drop(path);
  wait_for(session_.opening(), Job::State::done);
}

void Studio::export_to(const Path& path) {
  choose_from_menu("export");
  answer(to_qt(path.string()));
}

void Studio::wait_until(const std::function<bool()>& condition, const char* what) {
  constexpr int kPatienceMs = 120'000;
  if (!QTest::qWaitFor(condition, kPatienceMs)) throw Error("gave up waiting for {}", what);
  // Lets the layouts settle, as they would before a user acts.
  QApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
}

void Studio::wait_for(const Job& job, Job::State state) {
  wait_until([&] { return job.state() == state || !job.is_pending(); }, "a job");
  if (job.state() != state)
    throw Error("a job ended in state {}: {}", static_cast<int>(job.state()), job.status().error);
}

}  // namespace headwise
