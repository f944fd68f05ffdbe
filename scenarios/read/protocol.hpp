#pragma once

#include "scenarios/read/instruments.hpp"

namespace ramulus {

// Of a pulse.
inline constexpr Range amplitude_range_mv{-1e6, -1e-3};
inline constexpr Range amplitude_range_pa{-1e6, 1e6};
inline constexpr Range duration_range_ms{1e-6, 1e6};

/// Reads `protocol`, a list of the names of top-level tables that have a `step` key.
Sequence read_protocol(const Section& root, const Scenario& scenario, const ElectrodeNames& names);

/// Whether a top-level key belongs to the protocol.
bool is_protocol_key(const Section& root, const std::string& key);

/// For a scenario without a protocol.
void refuse_steps(const Section& root);

}  // namespace ramulus
