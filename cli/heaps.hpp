#pragma once

// Settings for glibc's malloc. Other libraries are left as they are.

namespace ramulus {

/// A short run spends a tenth of its time getting pages from the system, unless freed ones are used again.
/// This keeps them, in one heap for all threads.
void reuse_freed_pages();

/// Jobs that run side by side would queue at one heap. This must come before any thread is started.
void give_each_job_a_heap(unsigned jobs);

}  // namespace ramulus
