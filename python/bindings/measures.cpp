#include "python/bindings/bindings.hpp"

namespace ramulus {

void bind_measures(nanobind::module_& /*module*/) {}

}  // namespace ramulus
