#include "sim/team.hpp"

#include <algorithm>
#include <atomic>
#include <boost/asio/post.hpp>
#include <exception>
#include <thread>
#include <vector>

#include "sim/threads.hpp"

namespace ramulus {

// A post for each round would cost more than many rounds take, so each worker is posted once.
class Team::Workers {
 public:
  explicit Workers(unsigned count) : pool_(count) {
    for (unsigned i = 0; i < pool_.size(); ++i) boost::asio::post(pool_.context(), [this] { serve(); });
  }
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    dismissed_ = true;
    announce();
    pool_.join();
  }

  void run(std::size_t count, const std::function<void(std::size_t)>& task) {
    task_ = &task;
    errors_.assign(count, nullptr);
    unfinished_ = count;
    unclaimed_ = static_cast<std::ptrdiff_t>(count);
    announce();
    work();
    while (unfinished_ != 0) std::this_thread::yield();
    for (const auto& error : errors_) {
      if (error) std::rethrow_exception(error);
    }
  }

 private:
  void announce() {
    ++round_;
    round_.notify_all();
  }

  void serve() {
    // Waking a sleeper takes longer than the usual pause between rounds.
    constexpr int looks_before_sleep = 2000;
    for (unsigned seen = round_; !dismissed_; seen = round_) {
      work();
      for (int i = 0; i < looks_before_sleep && round_ == seen; ++i) std::this_thread::yield();
      round_.wait(seen);
    }
  }

  void work() {
    for (std::ptrdiff_t left = unclaimed_--; left > 0; left = unclaimed_--) {
      const std::size_t index = errors_.size() - left;
      try {
        (*task_)(index);
      } catch (...) {
        errors_[index] = std::current_exception();
      }
      --unfinished_;
    }
  }

  const std::function<void(std::size_t)>* task_ = nullptr;
  std::vector<std::exception_ptr> errors_;
  std::atomic<std::ptrdiff_t> unclaimed_ = 0;
  std::atomic<std::size_t> unfinished_ = 0;
  std::atomic<unsigned> round_ = 0;
  std::atomic<bool> dismissed_ = false;
  Threads pool_;
};

Team::Team(unsigned threads) : threads_(std::max(threads, 1U)) {}
Team::~Team() = default;

void Team::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (threads_ == 1 || count <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  if (!workers_) workers_ = std::make_unique<Workers>(threads_ - 1);
  workers_->run(count, task);
}

}  // namespace ramulus
