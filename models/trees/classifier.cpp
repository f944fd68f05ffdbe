#include "models/trees/classifier.hpp"

#include "models/trees/pass.hpp"

namespace ramulus::trees {

double Scores::error(const Subset& subset) const {
  double wrong = 0;
  for (std::size_t example = 0; example < subset.size(); ++example)
    wrong += prediction(example) == subset.label(example) ? 0 : 1;
  return wrong / static_cast<double>(subset.size());
}

Scores score(std::span<const Model> members, const Scaling& scaling, const Subset& subset, Team& team,
             const std::function<void()>& pause) {
  const std::size_t batch = 4 * tile * team.size();
  Scores scores{members[0].classes, std::vector<double>(subset.size() * members[0].classes)};
  std::vector<Showing> shown;
  for (const Model& model : members) {
    Pass pass(model, scaling, *subset.examples, team);
    for (std::size_t first = 0; first < subset.size(); first += batch) {
      pause();
      shown.resize(std::min(batch, subset.size() - first));
      for (std::size_t i = 0; i < shown.size(); ++i) shown[i] = {subset.rows[first + i]};
      pass.forward(shown);
      for (std::size_t i = 0; i < shown.size(); ++i)
        pass.add_scores(i, std::span(scores.values).subspan((first + i) * model.classes, model.classes));
    }
  }
  return scores;
}

}  // namespace ramulus::trees
