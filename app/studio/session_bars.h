#pragma once

#include <QLineEdit>

#include "app/studio/job_bar.h"
#include "app/studio/session.h"

namespace headwise {

// What each of the session's three jobs says in each of its states.

class OpeningBar : public JobBar {
 public:
  explicit OpeningBar(Session& session);

 private:
  void refresh();

  Session& session_;
  QPushButton* dismiss_;
};

class ProfilingBar : public JobBar {
 public:
  explicit ProfilingBar(Session& session);

 private:
  void refresh();

  Session& session_;
  QPushButton* resume_;
};

class ExportBar : public JobBar {
 public:
  explicit ExportBar(Session& session);

 private:
  void refresh();

  Session& session_;
  QPushButton* dismiss_;
  QWidget* command_row_ = new QWidget;
  QLineEdit* command_ = new QLineEdit;
};

}  // namespace headwise
