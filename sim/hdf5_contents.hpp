#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ramulus::hdf5 {

/// The type that holds a dataset's values without loss.
enum class Element : std::uint8_t { float32, float64, int64, uint64, text, other };

struct Dataset {
  std::string path;
  Element element = Element::other;
  std::vector<std::size_t> shape;
};

/// Every dataset of a file, by name and depth first. Links that lead out of the file are not followed.
/// Fails as a Reader does.
std::vector<Dataset> list_datasets(const std::filesystem::path& file);

}  // namespace ramulus::hdf5
