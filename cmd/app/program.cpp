#include "app/program.h"

#include <unistd.h>

#include <csignal>
#include <exception>

#include "app/context.h"
#include "app/help.h"
#include "app/hints.h"
#include "app/parse.h"
#include "gpuacct/system/files.h"
#include "kubernetes/client.h"

namespace gpuacct::cmd {
namespace {

/// `kubectl gpuacct` runs the program `kubectl-gpuacct`, and `oc gpuacct` that or `oc-gpuacct`.
bool is_plugin(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("kubectl-") || name.starts_with("oc-");
}

ExitCode run(std::vector<std::string> words, std::string_view path) {
  Call call = parse_call(std::move(words));
  call.arguments.as_plugin = is_plugin(path);
  if (call.wants_version || call.wants_help) {
    const std::string help =
        kubernetes::with_client_name(call.command != nullptr ? help_for(*call.command) : general_help());
    write_all(STDOUT_FILENO, call.wants_version ? "gpuacct " GPUACCT_VERSION "\n" : help, "standard output");
    return ExitCode::done;
  }
  if (call.command == nullptr) {
    write_all(STDERR_FILENO, kubernetes::with_client_name(general_help()), "standard error");
    return ExitCode::refused;
  }
  if (call.command->text != nullptr) {
    write_all(STDOUT_FILENO, call.command->text(call.arguments), "standard output");
    return ExitCode::done;
  }
  Context context(std::move(call.arguments), call.command->unused_tables);
  context.unwanted_notes = call.command->unwanted_notes;
  const ExitCode code = call.command->run(context);
  add_hints(*call.command, context);
  return context.finish(code);
}

}  // namespace

/// Errors become exit codes here and nowhere else.
int run_program(std::vector<std::string> words, std::string_view path) {
  // A closed pipe and a file size limit show as failed writes, which can be cleaned up after.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(run(std::move(words), path));
  } catch (const Error& error) {
    say(error.what());
  } catch (const std::bad_alloc&) {
    say("out of memory; give smaller files, or plain ones instead of pipes and gzip");
  } catch (const std::exception& error) {
    say(std::string("internal error: ") + error.what());
  }
  return static_cast<int>(ExitCode::refused);
}

}  // namespace gpuacct::cmd
