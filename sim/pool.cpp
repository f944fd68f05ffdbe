#include "sim/pool.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "sim/threads.hpp"

namespace ramulus {
namespace {

// Each thread is posted once and takes the next index, so no queue grows with the number of tasks.
class Round {
 public:
  Round(std::size_t count, unsigned threads, const PoolTask& task)
      : count_(count), task_(task), pool_(threads), workers_(pool_.size()), working_(pool_.size()) {
    for (Worker& worker : workers_) boost::asio::post(pool_.context(), [this, &worker] { serve(worker); });
  }
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;

  ~Round() {
    stop();
    pool_.join();
  }

  bool watch(const Poll& poll) {
    bool goes_on = true;
    while (!ends_within(std::chrono::milliseconds(50))) {
      auto progress = static_cast<double>(done_);
      for (const Worker& worker : workers_) progress += worker.fraction;
      goes_on = goes_on && poll(done_, progress);
      if (!goes_on) stop();
    }
    if (error_) std::rethrow_exception(error_);
    return goes_on;
  }

 private:
  bool ends_within(std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return ended_.wait_for(lock, time, [this] { return working_ == 0; });
  }

  void stop() {
    for (Worker& worker : workers_) worker.should_stop = true;
  }

  void serve(Worker& worker) {
    for (std::size_t index = 0; !worker.should_stop && (index = next_++) < count_; ++done_) {
      try {
        task_(index, worker);
      } catch (...) {
        note_error(index);
      }
      worker.fraction = 0;
    }
    const std::scoped_lock lock(mutex_);
    if (--working_ == 0) ended_.notify_one();
  }

  void note_error(std::size_t index) {
    stop();
    const std::scoped_lock lock(mutex_);
    if (error_ && error_index_ < index) return;
    error_ = std::current_exception();
    error_index_ = index;
  }

  std::size_t count_;
  const PoolTask& task_;
  Threads pool_;
  std::vector<Worker> workers_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::mutex mutex_;
  std::condition_variable ended_;
  unsigned working_;
  std::exception_ptr error_;
  std::size_t error_index_ = 0;
};

}  // namespace

bool run_side_by_side(std::size_t count, unsigned jobs, const PoolTask& task, const Poll& poll) {
  if (count == 0) return true;
  if (!poll(0, 0)) return false;
  return Round(count, static_cast<unsigned>(std::clamp<std::size_t>(jobs, 1, count)), task).watch(poll);
}

}  // namespace ramulus
