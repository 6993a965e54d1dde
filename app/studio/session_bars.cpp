#include "app/studio/session_bars.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>

#include "app/studio/text.h"
#include "core/base/byte_size.h"

namespace headwise {
namespace {

using State = Job::State;

QString provenance_text(const Provenance& used) {
  return formatted("{} tokens in {} on {}", grouped_digits(used.calibration_tokens), used.precision, used.device);
}

QString report_text(const QuantizeReport& report) {
  const Score::Difference& check = *report.check.from_reference;
  return formatted("Measured KL {} ± {}, predicted {}  ·  Same top token for {:.1f}% of {} unseen tokens",
                   kl_text(check.kl_mean), kl_text(check.kl_error), kl_text(report.plan.predicted_kl.value_or(0)),
                   100 * check.same_top, grouped_digits(report.check.tokens));
}

std::string size_text(int64_t bytes) {
  return std::format("{} ({} bytes)", format_byte_size(bytes), grouped_digits(bytes));
}

}  // namespace

OpeningBar::OpeningBar(Session& session)
    : JobBar(session.opening()), session_(session), dismiss_(add_button("Dismiss", "dismiss")) {
  setObjectName("opening");
  connect(dismiss_, &QPushButton::clicked, &session.opening(), &Job::reset);
  connect(&session.opening(), &Job::changed, this, &OpeningBar::refresh);
  refresh();
}

void OpeningBar::refresh() {
  const bool failed = session_.opening().state() == State::failed;
  present(formatted("{} {}", failed ? "Could not open" : "Opening", session_.source_being_opened()));
  dismiss_->setVisible(failed);
  setVisible(failed || session_.opening().is_pending());
}

ProfilingBar::ProfilingBar(Session& session)
    : JobBar(session.profiling()), session_(session), resume_(add_button("Resume", "resume")) {
  setObjectName("profiling");
  connect(resume_, &QPushButton::clicked, &session, &Session::resume_profiling);
  connect(&session.profiling(), &Job::changed, this, &ProfilingBar::refresh);
  connect(&session, &Session::model_changed, this, &ProfilingBar::refresh);
}

void ProfilingBar::refresh() {
  const OpenModel* model = session_.model();
  if (model == nullptr) return;
  const State state = session_.profiling().state();
  const bool has_heads = !model->profile().heads.empty();
  resume_->setText(state == State::failed ? "Try Again" : "Resume");
  resume_->setVisible(state == State::failed || state == State::cancelled);
  switch (state) {
    case State::idle:
      return present(has_heads ? "Saved profile, opened without weights" : "Shape only, opened without weights",
                     "To export, open the model's folder or its hub id.");
    case State::queued: return present("Profiling is waiting", "It starts when the export ends.");
    case State::running:
    case State::stopping:
      return present(has_heads ? "Profiling, 2 of 2: what rounding costs" : "Profiling, 1 of 2: what each head does");
    case State::cancelled: return present("Profiling was cancelled", "Resuming keeps the parts that were finished.");
    case State::failed: return present("Profiling failed");
    case State::done: return present("Profiled", provenance_text(model->profile().provenance));
  }
}

ExportBar::ExportBar(Session& session)
    : JobBar(session.exporting()), session_(session), dismiss_(add_button("Dismiss", "dismiss")) {
  setObjectName("exporting");
  command_->setObjectName("command");
  command_->setAccessibleName("Command that runs the file");
  command_->setReadOnly(true);
  command_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  auto* copy = new QPushButton("Copy");
  copy->setObjectName("copy");
  auto* row = new QHBoxLayout(command_row_);
  row->setContentsMargins({});
  row->setSpacing(10);
  row->addWidget(new Label("Run it with llama.cpp"));
  row->addWidget(command_, 1);
  row->addWidget(copy);
  add_row(command_row_);

  connect(copy, &QPushButton::clicked, this, [this] { QGuiApplication::clipboard()->setText(command_->text()); });
  connect(dismiss_, &QPushButton::clicked, &session.exporting(), &Job::reset);
  connect(&session.exporting(), &Job::changed, this, &ExportBar::refresh);
  refresh();
}

void ExportBar::refresh() {
  const Job& job = session_.exporting();
  const Export& latest = session_.latest_export();
  const std::string name = latest.output.filename().string();
  setVisible(job.state() != State::idle);
  dismiss_->setVisible(!job.is_pending());
  command_row_->setVisible(job.state() == State::done);
  switch (job.state()) {
    case State::idle: return;
    case State::queued:
      return present(formatted("Waiting to export {} at {:.2f} bits per weight", name, latest.bits),
                     "It starts when profiling ends, which also settles its exact size.");
    case State::running:
    case State::stopping: return present(formatted("Exporting {}: {}", name, size_text(*latest.planned_bytes)));
    case State::cancelled:
      return present(formatted("Did not export {}", name), "The export was cancelled, and no file was changed.");
    case State::failed: return present(formatted("Could not export {}", name));
    case State::done:
      command_->setText(to_qt(run_command(latest.output)));
      command_->setCursorPosition(0);
      return present(formatted("Exported {}: {}", name, size_text(latest.report->bytes)), report_text(*latest.report));
  }
}

}  // namespace headwise
