#include "sim/recorder.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>

#include "sim/staged_file.hpp"

namespace ramulus {

/// Runs jobs in order on the writer's strand. After a failure it skips the rest.
class Recorder::Queue {
 public:
  Queue(const std::filesystem::path& target, bool overwrite) : staged_(target, overwrite) {
    // Starting HDF5 takes over a millisecond, which the caller need not wait for.
    post([this, name = target.string()] {
      file_ = std::make_unique<hdf5::Writer>(staged_.temporary(), name);
    });
  }
  ~Queue() { pool_.join(); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  void submit(WriteJob job) {
    if (closed_) throw std::logic_error("the recorder is closed");
    wait_until_at_most(longest_queue - 1);
    post([this, job = std::move(job)] { job(*file_); });
    if (++submitted_ % jobs_between_syncs == 0) post([this] { staged_.start_sync(); });
  }

  void commit() {
    submit([](hdf5::Writer& file) { file.close(); });
    closed_ = true;
    wait_until_at_most(0);
    staged_.commit();
  }

 private:
  static constexpr std::size_t longest_queue = 16;
  static constexpr std::size_t jobs_between_syncs = 128;  // 32 MiB of chunks.

  void wait_until_at_most(std::size_t jobs) {
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return pending_ <= jobs; });
    if (failure_) std::rethrow_exception(failure_);
  }

  void post(std::function<void()> work) {
    {
      const std::scoped_lock lock(mutex_);
      ++pending_;
    }
    boost::asio::post(strand_, [this, work = std::move(work)] { run(work); });
  }

  void run(const std::function<void()>& work) {
    std::exception_ptr failure = failure_;  // Only this strand changes it.
    try {
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
    {
      const std::scoped_lock lock(mutex_);
      failure_ = failure;
      --pending_;
    }
    progress_.notify_one();
  }

  StagedFile staged_;
  std::unique_ptr<hdf5::Writer> file_;
  std::size_t submitted_ = 0;
  bool closed_ = false;

  std::mutex mutex_;
  std::condition_variable progress_;
  std::size_t pending_ = 0;
  std::exception_ptr failure_;

  boost::asio::thread_pool pool_{1};
  boost::asio::strand<boost::asio::thread_pool::executor_type> strand_{pool_.get_executor()};
};

template <class T>
void BufferOf<T>::send_chunk() {
  sent_ += values_.size();
  recorder_->submit([path = path_, width = width_, values = std::exchange(values_, {})](hdf5::Writer& file) {
    file.append<T>(path, values, width);
  });
  values_.reserve(chunk_size_);
}

template <class T>
WriteJob BufferOf<T>::take_rest() {
  const bool grows = sent_ > 0;  // If it never filled a chunk, it takes only the room that it needs.
  sent_ += values_.size();
  return [grows, path = path_, width = width_, values = std::exchange(values_, {})](hdf5::Writer& file) {
    if (grows) {
      file.append<T>(path, values, width);
    } else {
      file.write<T>(path, values, width);
    }
  };
}

template class BufferOf<double>;
template class BufferOf<float>;
template class BufferOf<std::int32_t>;
template class BufferOf<std::uint32_t>;
template class BufferOf<std::int64_t>;
template class BufferOf<std::uint64_t>;
template class BufferOf<std::string>;

Recorder::Recorder(const std::filesystem::path& target, bool overwrite)
    : queue_(std::make_unique<Queue>(target, overwrite)) {}

Recorder::~Recorder() = default;

void Recorder::submit(WriteJob job) { queue_->submit(std::move(job)); }

void Recorder::commit() {
  // One job for all, since handing a small dataset over takes longer than writing it.
  std::vector<WriteJob> jobs;
  for (const auto& [path, buffer] : buffers_) jobs.push_back(buffer->take_rest());
  jobs.insert(jobs.end(), attributes_.begin(), attributes_.end());
  submit([jobs = std::move(jobs)](hdf5::Writer& file) {
    for (const WriteJob& write : jobs) write(file);
  });
  queue_->commit();
}

}  // namespace ramulus
