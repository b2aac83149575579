/* The kairos command: its arguments and its exit status. */
#include <getopt.h>
#include <kairos.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/commands.h"
#include "command/terminal.h"
#include "support/ranks.h"

enum { DONE = 0, FAILED = 1, WRONG_USAGE = 2 };

static const char help[] =
    "Usage: kairos analyze CONFIG [--set KEY=VALUE]... [--dry-run] [--strict] [--timings]\n"
    "       kairos inspect FILE... [--set KEY=VALUE]...\n"
    "       kairos parameters\n"
    "\n"
    "Analyses a NetCDF ensemble with a Local Ensemble Transform Kalman Filter, alone or under mpirun.\n"
    "\n"
    "  analyze          run the analysis that the YAML or XML file CONFIG describes\n"
    "  inspect          sort members, grid files and observations, recognise the model, and print a configuration\n"
    "  parameters       print the reference to all settings\n"
    "\n"
    "  --set KEY=VALUE  override a setting, as in --set Localization/Cutoff=800\n"
    "  --dry-run        check the settings and all input, estimate the memory, and write nothing\n"
    "  --strict         fail on a warning, and write nothing\n"
    "  --timings        print each phase's time and its imbalance between ranks\n"
    "  --help           print this text\n"
    "  --version        print Kairos' version\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 wrong usage.\n";

enum action { ANALYZE, INSPECT, PARAMETERS, HELP, VERSION };

struct invocation {
  int argc;
  char **argv;
  struct options options;
  enum action action;
};

static bool parse_operands(struct context *ctx, struct options *options, enum action *action) {
  static const char *const commands[] = {
      [ANALYZE] = "analyze|analyse", [INSPECT] = "inspect", [PARAMETERS] = "parameters"};
  if (options->operands.count-- == 0) return fail(ctx, "no command given");
  const char *command = *options->operands.items++;
  for (*action = ANALYZE; !is_one_of(command, commands[*action]); ++*action)
    if (*action == PARAMETERS) return fail(ctx, "unknown command '%s'", command);
  int64_t count = options->operands.count;
  if (*action == ANALYZE) return count == 1 || fail(ctx, "analyze takes one configuration file");
  if (options->dry_run || options->strict || options->timings)
    return fail(ctx, "--dry-run, --strict and --timings go with analyze");
  if (*action == INSPECT) return count > 0 || fail(ctx, "inspect takes one file or more");
  return (count == 0 && options->overrides.count == 0) || fail(ctx, "parameters takes no arguments");
}

static bool parse_arguments(struct context *ctx, void *argument) {
  struct invocation *invocation = argument;
  struct options *options = &invocation->options;
  enum action *action = &invocation->action;
  int argc = invocation->argc;
  char **argv = invocation->argv;
  static const struct option known[] = {{"set", required_argument, NULL, 's'},
                                        {"dry-run", no_argument, NULL, 'n'},
                                        {"timings", no_argument, NULL, 't'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"version", no_argument, NULL, 'v'},
                                        {"strict", no_argument, NULL, 'w'},
                                        {NULL, 0, NULL, 0}};
  opterr = 0;
  for (int option, at = optind; (option = getopt_long(argc, argv, "-:h", known, NULL)) != -1; at = optind) {
    switch (option) {
      case 1: add_name(ctx, &options->operands, optarg); break;
      case 'n': options->dry_run = true; break;
      case 'w': options->strict = true; break;
      case 't': options->timings = true; break;
      case 'h': *action = HELP; return true;
      case 'v': *action = VERSION; return true;
      case 's':
        if (!strchr(optarg, '=')) return fail(ctx, "--set takes KEY=VALUE, not '%s'", optarg);
        add_name(ctx, &options->overrides, optarg);
        break;
      case ':': return fail(ctx, "--set takes KEY=VALUE");
      default: return fail(ctx, "unknown option '%s'", argv[at]);
    }
  }
  while (optind < argc) add_name(ctx, &options->operands, argv[optind++]);
  return parse_operands(ctx, options, action);
}

static int print_text(enum action action) {
  const char *text = action == HELP ? help : kairos_version();
  if (action == PARAMETERS && kairos_parameters_describe(NULL, &text) != KAIROS_OK) return FAILED;
  return printf(action == VERSION ? "kairos %s\n" : "%s", text) >= 0 && fflush(stdout) == 0 ? DONE : FAILED;
}

static int run(struct invocation *invocation) {
  int threads;
  bool silent = false;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads);
  signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is a failed write, as a full disk is */
  struct context *ctx = new_context(MPI_COMM_WORLD, terminal_listener(&silent));
  if (!ctx) return FAILED;
  silent = ctx->rank != 0;
  bool ok = run_guarded(ctx, invocation->action == ANALYZE ? analyze : inspect, &invocation->options);
  if (!ok) print_failure(ctx, "kairos: error: ", "");
  free_context(ctx);
  MPI_Finalize();
  /* After a failed write, HDF5's exit handler can crash on the file that it could not close. */
  if (!ok) _Exit(FAILED);
  return DONE;
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "C.UTF-8");
  struct invocation invocation = {argc, argv, .action = HELP};
  struct context *ctx = new_context(MPI_COMM_NULL, (struct listener){0});
  if (!ctx) return FAILED;
  int status = WRONG_USAGE;
  if (run_guarded(ctx, parse_arguments, &invocation))
    status = invocation.action >= PARAMETERS ? print_text(invocation.action) : run(&invocation);
  else
    print_failure(ctx, "kairos: ", "; see kairos --help");
  free_context(ctx);
  return status;
}
