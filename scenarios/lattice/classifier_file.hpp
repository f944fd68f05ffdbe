#pragma once

#include <filesystem>

#include "models/lattice/classifier.hpp"
#include "scenarios/lattice/data.hpp"

// A saved classifier is TOML, with its neurons in the form in which a scenario has them.

namespace ramulus::lattice {

struct NamedClassifier {
  Names names;
  Classifier classifier;
};

/// Every number reads back exactly.
void save_classifier(const std::filesystem::path& path, bool overwrite, const NamedClassifier& named);

/// Throws an InputError for any other file, or a newer format.
NamedClassifier load_classifier(const std::filesystem::path& path);

/// Whether the name of a column or class is UTF-8, as TOML needs.
bool can_be_saved(const std::string& name);

}  // namespace ramulus::lattice
