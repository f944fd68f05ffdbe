#include "models/trees/pass.hpp"

#include <numeric>

#include "sim/denormals.hpp"

namespace ramulus::trees {
namespace {

// Enough to outweigh handing a job out.
constexpr std::size_t values_per_job = 768;

}  // namespace

Pass::Pass(const Model& model, const Scaling& scaling, const Examples& examples, Team& team)
    : model_(model), scaling_(scaling), examples_(examples), team_(team) {
  tiling_.stride = (model.inputs + 2 * model.units()) | 1;  // Odd, so that tiles share no sets of the cache.
  for (const Layer& layer : model.layers) {
    bundles_.push_back({find_bundles(model.synapses, layer.first, layer.end),
                        find_bundles(model.children, layer.first, layer.end)});
  }
  std::vector<Bundle> each_unit;
  for (std::uint32_t unit = 0; unit < model.units(); ++unit) each_unit.push_back({unit, 1});
  // The longest jobs go first.
  if (model.crosses.per_unit > 0) plan_jobs(Part::crosses, std::span(each_unit).first(model.layers[0].end));
  for (const Bundles& of_layer : bundles_) plan_jobs(Part::synapses, of_layer.synapses);
  for (const Bundles& of_layer : bundles_) plan_jobs(Part::gains, of_layer.children);
  plan_jobs(Part::biases, each_unit);
  plan_jobs(Part::amplifiers, each_unit);
}

void Pass::plan_jobs(Part part, std::span<const Bundle> bundles) {
  const bool has_links = part == Part::synapses || part == Part::gains;
  while (!bundles.empty()) {
    Job job{part, bundles[0].first, bundles[0].first, {}};
    std::size_t taken = 0;
    for (; taken < bundles.size(); ++taken) {
      if (model_.first_value(part, job.end) - model_.first_value(part, job.first) >= values_per_job) break;
      job.end = bundles[taken].first + bundles[taken].units;
    }
    if (has_links) job.bundles = bundles.first(taken);
    jobs_.push_back(job);
    bundles = bundles.subspan(taken);
  }
}

Pass::Rows Pass::rows(std::size_t index) const {
  Row* inputs = &rows_[index * tiling_.stride];
  return {inputs, inputs + model_.inputs, inputs + model_.inputs + model_.units()};
}

// Each thread takes a run of tiles, so that it can fetch the next one's examples ahead.
void Pass::share_tiles(std::span<const Showing> shown, const std::function<void(std::size_t)>& work) {
  const std::size_t tiles = tiling_.tiles = (shown.size() + tile - 1) / tile;
  tallies_.resize(std::max(tallies_.size(), tiles));
  rows_.resize(tallies_.size() * tiling_.stride);
  const std::size_t runs = std::min<std::size_t>(team_.size(), tiles);
  team_.for_each(runs, [&](std::size_t run) {
    const NoDenormals fast;
    for (std::size_t index = run * tiles / runs; index < (run + 1) * tiles / runs; ++index) work(index);
  });
}

void Pass::begin_tile(std::span<const Showing> shown, std::size_t index) {
  const Rows at = rows(index);
  load_tile(examples_, scaling_, shown.subspan(index * tile), at.inputs);
  const float* biases = model_.values[Part::biases].data();
  const float* offsets = model_.offsets.data();
  for (std::uint32_t unit = 0, end = model_.units(); unit < end; ++unit)
    at.levels[unit].fill(biases[unit] - offsets[unit]);
}

void Pass::load(std::span<const Showing> shown) {
  share_tiles(shown, [&](std::size_t index) { begin_tile(shown, index); });
}

// Crosses are nearly all of the work where there are any, and a batch of them may be a single tile.
void Pass::forward_then(std::span<const Showing> shown, const std::function<void(std::size_t)>& then) {
  const bool has_crosses = model_.crosses.per_unit > 0;
  if (has_crosses) {
    load(shown);
    const std::size_t units = model_.layers[0].end;
    team_.for_each(tiling_.tiles * units, [&](std::size_t job) {
      const NoDenormals fast;
      const Rows at = rows(job / units);
      sums().add_crosses(model_.crosses, model_.values[Part::crosses].data(), job % units, at.inputs,
                         at.levels);
    });
  }
  share_tiles(shown, [&](std::size_t index) {
    if (!has_crosses) begin_tile(shown, index);
    forward_tile(index);
    then(index);
  });
}

void Pass::forward_tile(std::size_t index) {
  const Rows at = rows(index);
  for (std::size_t depth = 0; depth < bundles_.size(); ++depth) {
    sums().add_links(model_.synapses, model_.values[Part::synapses].data(), bundles_[depth].synapses,
                     at.inputs, at.levels);
    sums().add_links(model_.children, model_.values[Part::gains].data(), bundles_[depth].children, at.outputs,
                     at.levels);
    curves().amplify(model_, model_.layers[depth], at.levels, at.outputs);
  }
}

void Pass::forward(std::span<const Showing> shown) {
  forward_then(shown, [](std::size_t) {});
}

void Pass::back_tile(std::span<const Showing> shown, std::size_t index, const Objective& objective,
                     bool shapes) {
  const Rows at = rows(index);
  Tally& tally = tallies_[index];
  const std::span<const Showing> own =
      shown.subspan(index * tile, std::min(tile, shown.size() - index * tile));
  if (keeps_levels_) {
    tally.levels.resize(model_.layers[0].end);
    for (std::size_t unit = 0; unit < tally.levels.size(); ++unit) {
      const float sum = std::reduce(at.levels[unit].begin(), at.levels[unit].begin() + own.size());
      tally.levels[unit] = sum + static_cast<float>(own.size()) * model_.offsets[unit];
    }
  }
  Row labels;
  labels.fill(-1);
  for (std::size_t lane = 0; lane < own.size(); ++lane)
    labels[lane] = static_cast<float>(examples_.labels[own[lane].row]);

  thread_local std::vector<Row> pulls;
  pulls.assign(model_.units(), {});
  if (shapes) tally.shapes.resize(model_.units() * shape_size);
  const std::uint32_t first_output = model_.layers.back().first;
  tally.score =
      curves().judge(objective, labels, {at.outputs + first_output, model_.classes}, &pulls[first_output]);
  for (std::size_t depth = bundles_.size(); depth-- > 0;) {
    curves().amplify_back(model_, model_.layers[depth], pulls.data(), at.outputs, at.levels,
                          shapes ? tally.shapes.data() : nullptr);
    sums().pull_back(model_.children, model_.values[Part::gains].data(), bundles_[depth].children, at.levels,
                     pulls.data());
  }
}

void Pass::find_gradient(const Job& job, float* gradient) const {
  const Rows at = rows(0);
  switch (job.part) {
    case Part::synapses:
      return sums().link_gradient(model_.synapses, job.bundles, at.inputs, at.levels, tiling_, gradient);
    case Part::gains:
      return sums().link_gradient(model_.children, job.bundles, at.outputs, at.levels, tiling_, gradient);
    case Part::crosses:
      for (std::uint32_t unit = job.first; unit < job.end; ++unit, gradient += model_.crosses.per_unit)
        sums().cross_gradient(model_.crosses, unit, at.inputs, at.levels, tiling_, gradient);
      return;
    case Part::biases:
      return sums().totals(at.levels + job.first, job.end - job.first, tiling_, gradient);
    case Part::amplifiers:
      const std::size_t count = (job.end - job.first) * shape_size;
      std::fill_n(gradient, count, 0.0F);
      for (const Tally& tally : std::span(tallies_).first(tiling_.tiles))
        std::transform(gradient, gradient + count, &tally.shapes[job.first * shape_size], gradient,
                       std::plus());
  }
}

Score Pass::descend(std::span<const Showing> shown, const Objective& objective, ByPart<bool> learns,
                    const Use& use) {
  forward_then(shown,
               [&](std::size_t index) { back_tile(shown, index, objective, learns[Part::amplifiers]); });
  team_.for_each(jobs_.size(), [&](std::size_t index) {
    const Job& job = jobs_[index];
    if (!learns[job.part]) return;
    const NoDenormals fast;
    const std::size_t first = model_.first_value(job.part, job.first);
    const std::size_t count = model_.first_value(job.part, job.end) - first;
    thread_local std::vector<float> gradient;
    gradient.resize(std::max(gradient.size(), count));
    find_gradient(job, gradient.data());
    use(job.part, first, std::span(gradient).first(count));
  });
  Score score;
  for (const Tally& tally : std::span(tallies_).first(tiling_.tiles)) score.add(tally.score);
  return score;
}

void Pass::add_levels(std::span<double> totals) const {
  for (const Tally& tally : std::span(tallies_).first(tiling_.tiles)) {
    for (std::size_t unit = 0; unit < tally.levels.size(); ++unit) totals[unit] += tally.levels[unit];
  }
}

void Pass::add_scores(std::size_t example, std::span<double> scores) const {
  const Row* output = rows(example / tile).outputs + model_.layers.back().first;
  for (double& score : scores) {
    double sum = 0;
    double votes = 0;
    for (std::uint32_t left = model_.units_per_class(); left > 0; --left) {
      const float value = (*output++)[example % tile];
      sum += value;
      votes += value > 0 ? 1 : 0;
    }
    if (model_.readout == Readout::sigmoid) sum = SigmoidAmplifier{}(sum);
    if (model_.readout == Readout::votes) sum = votes + sum / (1 + std::abs(sum)) / 2;  // Less than a vote.
    score += sum;
  }
}

}  // namespace ramulus::trees
