#include "core/profile/probes.h"

#include <algorithm>

#include "core/eval/score.h"
#include "core/grids/format.h"

namespace headwise {
namespace {

class PartlyRounded : public Weights {
 public:
  PartlyRounded(CostModel& costs, std::vector<WeightId> rounded, const Grid& grid)
      : costs_(costs), rounded_(std::move(rounded)), grid_(grid) {}

  const Architecture& architecture() const override { return costs_.weights().architecture(); }
  Tensor load(Device& device, WeightId id) const override {
    const Tensor weight = costs_.weights().load(device, id);
    return std::ranges::count(rounded_, id) > 0 ? costs_.round(id, weight, grid_).values : weight;
  }

 private:
  CostModel& costs_;
  std::vector<WeightId> rounded_;
  Grid grid_;
};

}  // namespace

std::vector<Probe> run_probes(CostModel& costs, const Curves& curves, const Windows& unseen, const Compute& compute,
                              const Progress& progress) {
  const Format& format = format_named("IQ4_NL");
  const Weights& weights = costs.weights();
  const Architecture& model = weights.architecture();
  const int middle = (model.layer_count() + 1) / 2;
  const auto is_late = [&](WeightId id) { return id.layer >= middle || id.part == Part::head; };

  std::map<std::pair<bool, Part>, std::vector<WeightId>> bands;
  for (const WeightId id : model.matrices()) {
    if (format.fits(model.shape(id).columns)) bands[{is_late(id), id.part}].push_back(id);
  }
  double work = blocks_work(model);
  for (const auto& [band, ids] : bands) work += blocks_work(model) / (band.first ? 2 : 1) + 2 * head_work(model);
  Stage stage(progress, "Probing the costs", work * unseen.size());

  const Stream halfway = forward(weights, embed(weights, unseen, compute), middle, compute, stage);
  const Stream original = forward(weights, halfway, model.layer_count(), compute, stage);
  const Outcome reference{weights, original};
  std::vector<Probe> probes;
  for (const auto& [band, ids] : bands) {
    const PartlyRounded rounded(costs, ids, *format.grid);
    const Stream stream =
        forward(rounded, band.first ? halfway : embed(rounded, unseen, compute), model.layer_count(), compute, stage);
    Probe probe{.part = std::string(name_of(band.second)),
                .first_layer = ids.front().layer,
                .last_layer = ids.back().layer,
                .format = std::string(format.name),
                .measured_kl = score({rounded, stream}, &reference, unseen, 0, compute, stage).from_reference->kl_mean};
    for (const WeightId id : ids) probe.predicted_kl += curves.at(id).at(probe.format);
    probes.push_back(probe);
  }
  stage.finish();
  return probes;
}

}  // namespace headwise
