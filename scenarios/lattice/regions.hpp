#pragma once

#include <functional>

#include "analysis/run_writer.hpp"
#include "models/lattice/classifier.hpp"

namespace ramulus::lattice {

/// Writes `/results/regions` (docs/lattice.md): the classifier's verdicts over the plane of the two features
/// that best part the classes of `samples`, and where the samples lie in it. `pause` is as in Training.
void record_regions(RunWriter& file, const Classifier& classifier, const Samples& samples,
                    const std::function<void()>& pause);

}  // namespace ramulus::lattice
