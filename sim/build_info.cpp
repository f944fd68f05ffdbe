#include "sim/build_info.hpp"

#include <hwy/targets.h>

namespace ramulus {

std::string program_version() { return RAMULUS_VERSION; }

std::string build_description() { return RAMULUS_BUILD; }

std::string cpu_class() {
  return std::string(RAMULUS_PROCESSOR " ") + hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

}  // namespace ramulus
