#include "app/studio/main_window.h"

#include <QCloseEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>

#include "app/studio/dialogs.h"
#include "app/studio/model_page.h"
#include "app/studio/session_bars.h"
#include "app/studio/start_page.h"
#include "app/studio/text.h"

namespace headwise {
namespace {

// Empty unless exactly one local file or folder is being dragged.
QString dragged_path(const QMimeData& dragged) {
  const QList<QUrl> urls = dragged.urls();
  return urls.size() == 1 ? urls.front().toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(Session& session) : session_(session) {
  setWindowTitle("Headwise");
  setAcceptDrops(true);
  make_menu();
  make_pages();
  const QSize title_bar(0, 40);
  resize((QSize(96, 52) * fontMetrics().height()).boundedTo(screen()->availableSize() - title_bar));
}

void MainWindow::make_menu() {
  QMenu* menu = menuBar()->addMenu("&File");
  const auto add = [&](const QString& text, const char* name, const char* keys, const auto& act) {
    QAction* action = menu->addAction(text, QKeySequence(keys), this, act);
    action->setObjectName(name);
    return action;
  };
  const Chosen open = [this](const QString& source) { open_model(source); };
  ways_to_open_ = {add("&Open Folder…", "open_folder", "Ctrl+O", [this, open] { choose_folder(this, open); }),
                   add("Open &Hub Model…", "open_hub", "Ctrl+Shift+O", [this, open] { choose_hub_model(this, open); }),
                   add("Open Saved &Profile…", "open_profile", "", [this, open] { choose_profile(this, open); })};
  menu->addSeparator();
  export_ = add("&Export…", "export", "Ctrl+E", [this] { export_model(); });
  menu->addSeparator();
  add("&Quit", "quit", "Ctrl+Q", [this] { close(); });

  const auto refresh = [this] { export_->setEnabled(session_.can_export()); };
  connect(&session_.opening(), &Job::changed, this, refresh);
  connect(&session_.exporting(), &Job::changed, this, refresh);
  refresh();
}

void MainWindow::make_pages() {
  auto* pages = new QStackedWidget;
  auto* model_page = new ModelPage(session_, export_);
  pages->addWidget(new StartPage(ways_to_open_));
  pages->addWidget(model_page);
  connect(&session_, &Session::model_changed, this, [this, pages, model_page] {
    setWindowTitle(formatted("{} – Headwise", session_.model()->profile().model_name));
    if (pages->currentWidget() == model_page) return;
    pages->setCurrentWidget(model_page);
    model_page->setFocus();
  });

  setCentralWidget(new QWidget);
  auto* column = new QVBoxLayout(centralWidget());
  column->setContentsMargins(16, 10, 16, 12);
  column->setSpacing(10);
  column->addWidget(new OpeningBar(session_));
  column->addWidget(pages, 1);
  column->addWidget(new ExportBar(session_));
}

void MainWindow::open_model(const QString& source) {
  const auto open = [this, source] { session_.open(source.toStdString()); };
  if (!session_.exporting().is_pending()) return open();
  confirm(this, "An export has not finished. Opening another model stops it.", "Stop and Open", open);
}

void MainWindow::export_model() {
  const QString suggestion =
      formatted("{}-{:.2f}bpw.gguf", session_.model()->profile().model_name, session_.target_bits());
  choose_export_file(this, suggestion, [this](const QString& path) { session_.export_to(path.toStdString()); });
}

void MainWindow::closeEvent(QCloseEvent* event) {
  const bool exporting = session_.exporting().is_pending();
  if (may_close_ || !(exporting || session_.profiling().is_pending())) return event->accept();
  event->ignore();
  confirm(this,
          exporting ? "An export has not finished. If you quit, its file will not be written."
                    : "Profiling has not finished. If you quit, only its finished parts are kept.",
          "Stop and Quit", [this] {
            may_close_ = true;
            close();
          });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (dragged_path(*event->mimeData()).isEmpty()) return;
  // Never the proposed action: after a move, a file manager deletes what was dragged.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  open_model(dragged_path(*event->mimeData()));
}

}  // namespace headwise
