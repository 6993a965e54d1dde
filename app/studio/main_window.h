#pragma once

#include <QMainWindow>

#include "app/studio/session.h"

namespace headwise {

// The menus, the pages, and the questions that are asked before work is thrown away.
class MainWindow : public QMainWindow {
 public:
  explicit MainWindow(Session& session);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void make_menu();
  void make_pages();
  void open_model(const QString& source);
  void export_model();

  Session& session_;
  QList<QAction*> ways_to_open_;
  QAction* export_ = nullptr;
  bool may_close_ = false;
};

}  // namespace headwise
