#include "cli/heaps.hpp"

#include <malloc.h>

namespace ramulus {

void reuse_freed_pages() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
#endif
}

void give_each_job_a_heap([[maybe_unused]] unsigned jobs) {
#ifdef __GLIBC__
  if (jobs > 1) mallopt(M_ARENA_MAX, static_cast<int>(jobs) + 2);
#endif
}

}  // namespace ramulus
