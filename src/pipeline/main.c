/* turnpike-dp. People start it through `turnpike run` and `turnpike replay`. */
#include "base/log.h"
#include "ipc/json_text.h"
#include "ipc/state_dir.h"
#include "pipeline/daemon.h"
#include "pipeline/replay.h"

#include <getopt.h>
#include <stdlib.h>

enum {
	EXIT_USAGE = 2
};

static int usage(void)
{
	fputs("usage: turnpike-dp [--state-dir DIR]\n"
	      "       turnpike-dp replay CONFIG CAPTURE [--out CAPTURE] [--events FILE] "
	      "[--ignore-checksums]\n",
	      stderr);
	return EXIT_USAGE;
}

static bool print_replay(const struct tp_replay_options *options, struct tp_error *error)
{
	json_t *totals = tp_replay(options, error);

	if (!totals)
		return false;
	json_dumpf(totals, stdout, TP_JSON_LINE);
	putchar('\n');
	json_decref(totals);
	return true;
}

int main(int argc, char **argv)
{
	static const struct option known[] = {
		{"state-dir", required_argument, NULL, 's'},
		{"out", required_argument, NULL, 'o'},
		{"events", required_argument, NULL, 'e'},
		{"ignore-checksums", no_argument, NULL, 'c'},
		{0},
	};
	const char *state_dir = TP_DEFAULT_STATE_DIR;
	struct tp_replay_options replay = {0};
	struct tp_error error;
	bool succeeded;

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 's')
			state_dir = optarg;
		else if (option == 'o')
			replay.out = optarg;
		else if (option == 'e')
			replay.events = optarg;
		else if (option == 'c')
			replay.ignore_checksums = true;
		else
			return usage();
	}
	if (optind == argc) {
		succeeded = tp_daemon_run(state_dir, &error);
	} else if (argc - optind == 3 && strcmp(argv[optind], "replay") == 0) {
		replay.config = argv[optind + 1];
		replay.capture = argv[optind + 2];
		succeeded = print_replay(&replay, &error);
	} else {
		return usage();
	}
	if (!succeeded)
		tp_log("%s", error.text);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
