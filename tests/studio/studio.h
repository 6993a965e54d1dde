#pragma once

#include <QWidget>

#include <atomic>

#include "app/studio/main_window.h"
#include "tests/support/temporary_folder.h"

namespace headwise {

// The real window with a cache of its own, and the hands and eyes of a user. A step that cannot be taken throws.
class Studio {
 public:
  Studio();
  ~Studio();
  Studio(const Studio&) = delete;
  Studio& operator=(const Studio&) = delete;

  Session& session() { return session_; }
  MainWindow& window() { return window_; }
  Path scratch(const Path& name) const { return folder_ / name; }

  // While held, a job waits as it makes its Machine. So a test can act in mid-job without racing it.
  void hold_jobs(bool held);
  bool made_machine_on_gui_thread() const { return made_machine_on_gui_thread_; }

  // `path` is object names, each inside the one before: "exporting/cancel".
  QWidget& find(const QString& path);
  template <class Widget>
  Widget& find() {
    auto* found = window_.findChild<Widget*>();
    if (found == nullptr) throw Error("the window has no {}", Widget::staticMetaObject.className());
    return *found;
  }
  QString text(const QString& path);
  int64_t shown_bytes();

  void click(const QString& path);
  void choose_from_menu(const char* action);
  // Types into the dialog that is open, and presses Enter.
  void answer(const QString& reply);
  void press_in_question(const QString& button);
  void drop(const Path& path);
  // Takes the slider's handle to a share of its track, calling `each_step` while the button is still down.
  void drag_slider(double share, const std::function<void()>& each_step = {});

  void open(const Path& path);
  void export_to(const Path& path);
  static void wait_until(const std::function<bool()>& condition, const char* what);
  static void wait_for(const Job& job, Job::State state);

 private:
  Machine make_machine();

  TemporaryFolder folder_;
  ScopedVariable offline_{"HF_HUB_OFFLINE", "1"};
  ScopedVariable hub_cache_{"HF_HUB_CACHE", (folder_ / "hub").string()};
  std::atomic<bool> held_ = false;
  std::atomic<bool> made_machine_on_gui_thread_ = false;
  Session session_;
  MainWindow window_;
};

Path fixture_model(const char* name);

}  // namespace headwise
