#pragma once

#include <vector>

#include "models/networks/network.hpp"

namespace ramulus {

/// The populations that no input, recording or steady current can reach, even through others.
/// Unless an electrode stimulates them, they never fire.
std::vector<std::size_t> undriven_populations(const Network& network);

}  // namespace ramulus
