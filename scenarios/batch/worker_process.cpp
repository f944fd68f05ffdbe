#include "scenarios/batch/worker_process.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "scenarios/batch/batch.hpp"
#include "sim/throttle.hpp"

// The worker first sends its program's identity, and gets the size of its cache. It then answers each point
// with fractions of the work, and at last with the outcome. The batch stops it by hanging up.

namespace ramulus {
namespace batch {
namespace {

using Message = nlohmann::json;

constexpr int worker_socket = 3;

Message message_of(const Literal& value) {
  const auto convert = []<class T>(const T& held) -> Message {
    if constexpr (std::is_same_v<T, Compound>) {
      return Message::array({held.toml});
    } else {
      return held;
    }
  };
  return std::visit(convert, static_cast<const Literal::variant&>(value));
}

Literal literal_in(const Message& message) {
  if (message.is_array()) return Compound{message[0].get<std::string>()};
  if (message.is_boolean()) return message.get<bool>();
  if (message.is_string()) return message.get<std::string>();
  return message.is_number_float() ? Literal(message.get<double>()) : Literal(message.get<std::int64_t>());
}

Message message_of(const PointRun& run) {
  Message overrides = Message::array();
  for (const auto& [key, value, origin, folder] : run.overrides)
    overrides.push_back(
        Message::array({key, message_of(value), origin.source, origin.line, folder.string()}));
  return {
      {"id", run.id},          {"scenario", run.scenario.string()}, {"overrides", std::move(overrides)},
      {"lists", run.lists},    {"folder", run.folder.string()},     {"keeps_run_file", run.keeps_run_file},
      {"threads", run.threads}};
}

PointRun point_in(const Message& message) {
  PointRun run;
  message.at("id").get_to(run.id);
  run.scenario = message.at("scenario").get<std::string>();
  for (const Message& row : message.at("overrides")) {
    const Location origin{row[2].get<std::string>(), row[3].get<std::size_t>()};
    run.overrides.push_back(
        {row[0].get<std::string>(), literal_in(row[1]), origin, row[4].get<std::string>()});
  }
  message.at("lists").get_to(run.lists);
  run.folder = message.at("folder").get<std::string>();
  message.at("keeps_run_file").get_to(run.keeps_run_file);
  message.at("threads").get_to(run.threads);
  return run;
}

Message message_of(const Outcome& outcome) {
  return {{"status", outcome.status},
          {"entry", outcome.entry},
          {"inputs", outcome.inputs},
          {"got_further", outcome.got_further}};
}

Outcome outcome_in(const Message& message) {
  Outcome outcome;
  message.at("status").get_to(outcome.status);
  message.at("entry").get_to(outcome.entry);
  message.at("inputs").get_to(outcome.inputs);
  message.at("got_further").get_to(outcome.got_further);
  return outcome;
}

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("its process ended with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "its process was killed (SIGKILL), most likely for its memory";
  return fmt::format("its process was killed by signal {} ({})", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
}

Outcome death_with(int status) {
  Outcome outcome = failure(cause_of_death(status));
  outcome.died = true;
  return outcome;
}

}  // namespace

WorkerProcess::~WorkerProcess() {
  if (channel_) reap();
}

void WorkerProcess::spawn() {
  const auto fail = [&](int error) {
    throw RunError(fmt::format("cannot start {} to run points: {}; try fewer jobs", command_.front(),
                               std::generic_category().message(error)));
  };
  std::vector<char*> words;
  for (std::string& word : command_) words.push_back(word.data());
  words.push_back(nullptr);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(errno);
  const Channel theirs(ends[1]);
  channel_.emplace(ends[0]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], worker_socket);
  // Terminals and schedulers send these to every process, and it is for the batch to act on them.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawn(&id_, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return;
  channel_.reset();
  fail(error);
}

int WorkerProcess::reap() {
  channel_.reset();
  int status = 0;
  if (waitpid(id_, &status, WNOHANG) != 0) return status;
  kill(id_, SIGKILL);  // One that is already dying keeps its own status.
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

Outcome WorkerProcess::run(const PointRun& point, Worker& worker) {
  if (!channel_) {
    spawn();
    const std::optional<Message> identity = channel_->receive();
    if (!identity) {
      const int status = reap();
      if (WIFSIGNALED(status)) return death_with(status);
      throw RunError(
          fmt::format("cannot start {} to run points: {}", command_.front(), cause_of_death(status)));
    }
    if (*identity != program_identity())
      throw RunError("ramulus was built or installed anew since this process began; start it again");
    channel_->send(cache_bytes_);
  }
  channel_->send(message_of(point));
  while (true) {
    if (worker.should_stop) channel_->hang_up();
    if (!channel_->has_news(std::chrono::milliseconds(20))) continue;
    const std::optional<Message> message = channel_->receive();
    if (!message) return death_with(reap());
    if (message->is_object()) return outcome_in(*message);
    worker.fraction = message->get<double>();
  }
}

}  // namespace batch

void work_for_batch() {
  // A worker that outlived a killed batch would write into the files of the next one.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "ramulus-worker");
  // When memory runs out, the system is to kill a worker, and not the batch or the user's Python.
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  const batch::Channel channel(batch::worker_socket);
  channel.send(program_identity());
  InputCache cache(channel.receive().value_or(0).get<std::uintmax_t>());
  Throttle reports;
  bool goes_on = true;
  const auto keep_going = [&](double done) {
    if (goes_on && reports.is_due()) {
      channel.send(done);
      goes_on = !channel.has_news();
    }
    return goes_on;
  };
  while (const std::optional<batch::Message> message = channel.receive())
    channel.send(batch::message_of(batch::run_point(batch::point_in(*message), cache, keep_going)));
}

}  // namespace ramulus
