#pragma once

/// The names that the run file's writer and reader share. docs/run-file.md has the whole layout.
namespace ramulus::run_schema {

// Attributes of the root.
inline constexpr const char* finished = "finished";
inline constexpr const char* seed = "seed";
inline constexpr const char* program_version = "program_version";

// Datasets.
inline constexpr const char* scenario = "/provenance/scenario";
inline constexpr const char* summary = "/results/summary";

}  // namespace ramulus::run_schema
