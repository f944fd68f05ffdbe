#include "sim/build_info.hpp"

#include "sim/vector_dispatch.hpp"
#include "source_hash.inc"

namespace ramulus {

std::string program_version() { return RAMULUS_VERSION; }

std::string build_description() { return RAMULUS_BUILD; }

std::string program_identity() { return RAMULUS_VERSION " (" RAMULUS_BUILD ", " RAMULUS_SOURCE_HASH ")"; }

std::string cpu_class() { return RAMULUS_HAS_AVX2 ? RAMULUS_PROCESSOR " AVX2" : RAMULUS_PROCESSOR; }

}  // namespace ramulus
