/* The kairos command: its arguments and its exit status. */
#include <getopt.h>
#include <kairos.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/commands.h"
#include "command/support/ranks.h"

enum { DONE = 0, FAILED = 1, WRONG_USAGE = 2 };

static const char help[] =
    "Usage: kairos analyze CONFIG [--set KEY=VALUE]... [--dry-run] [--timings]\n"
    "       kairos inspect FILE... [--set KEY=VALUE]...\n"
    "       kairos parameters\n"
    "\n"
    "Analyses a NetCDF ensemble with a Local Ensemble Transform Kalman Filter, alone or under mpirun.\n"
    "\n"
    "  analyze          run the analysis that the YAML or XML file CONFIG describes\n"
    "  inspect          say what Kairos sees in ensemble and observation files, and print a configuration\n"
    "  parameters       print the reference to all settings\n"
    "\n"
    "  --set KEY=VALUE  override a setting, as in --set Localization/Cutoff=800\n"
    "  --dry-run        check the settings and all input, estimate the memory, and write nothing\n"
    "  --timings        print each phase's time and its imbalance between ranks\n"
    "  --help           print this text\n"
    "  --version        print Kairos' version\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 wrong usage.\n";

enum request { ANALYZE, INSPECT, PARAMETERS, HELP, VERSION };

static bool parse_operands(struct options *options, enum request *request) {
  static const char *const commands[] = {
      [ANALYZE] = "analyze|analyse", [INSPECT] = "inspect", [PARAMETERS] = "parameters"};
  if (options->operands.count-- == 0) return fail("no command given");
  const char *command = *options->operands.items++;
  for (*request = ANALYZE; !is_one_of(command, commands[*request]); ++*request)
    if (*request == PARAMETERS) return fail("unknown command '%s'", command);
  int64_t count = options->operands.count;
  if (*request == ANALYZE) return count == 1 || fail("analyze takes one configuration file");
  if (options->dry_run || options->timings) return fail("--dry-run and --timings go with analyze");
  if (*request == INSPECT) return count > 0 || fail("inspect takes one file or more");
  return (count == 0 && options->overrides.count == 0) || fail("parameters takes no arguments");
}

static bool parse_arguments(int argc, char **argv, struct options *options, enum request *request) {
  static const struct option known[] = {{"set", required_argument, NULL, 's'}, {"dry-run", no_argument, NULL, 'n'},
                                        {"timings", no_argument, NULL, 't'},   {"help", no_argument, NULL, 'h'},
                                        {"version", no_argument, NULL, 'v'},   {NULL, 0, NULL, 0}};
  opterr = 0;
  for (int option, at = optind; (option = getopt_long(argc, argv, "-:h", known, NULL)) != -1; at = optind) {
    switch (option) {
      case 1: add_name(&options->operands, optarg); break;
      case 'n': options->dry_run = true; break;
      case 't': options->timings = true; break;
      case 'h': *request = HELP; return true;
      case 'v': *request = VERSION; return true;
      case 's':
        if (!strchr(optarg, '=')) return fail("--set takes KEY=VALUE, not '%s'", optarg);
        add_name(&options->overrides, optarg);
        break;
      case ':': return fail("--set takes KEY=VALUE");
      default: return fail("unknown option '%s'", argv[at]);
    }
  }
  while (optind < argc) add_name(&options->operands, argv[optind++]);
  return parse_operands(options, request);
}

static int print_text(enum request request) {
  const char *text = request == HELP ? help : format("kairos %s\n", kairos_version());
  if (request == PARAMETERS && kairos_parameters_describe(NULL, &text) != KAIROS_OK) return FAILED;
  return fputs(text, stdout) >= 0 && fflush(stdout) == 0 ? DONE : FAILED;
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "C.UTF-8");
  struct options options = {0};
  enum request request = HELP;
  if (!parse_arguments(argc, argv, &options, &request)) {
    complain("kairos: %s; see kairos --help", failure_message());
    return WRONG_USAGE;
  }
  if (request >= PARAMETERS) return print_text(request);

  int threads;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &this_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is a failed write, as a full disk is */
  bool ok = request == ANALYZE ? analyze(&options) : inspect(&options);
  if (ok && request == INSPECT && ferror(stdout)) ok = fail("cannot write to standard output");
  if (!ok) complain("kairos: error: %s", failure_message());
  release_all();
  MPI_Finalize();
  /* After a failed write, HDF5's exit handler can crash on the file that it could not close. */
  if (!ok) _Exit(FAILED);
  return DONE;
}
