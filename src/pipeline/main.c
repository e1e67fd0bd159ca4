/* turnpike-dp. People start it through the `turnpike` command. */
#include "base/log.h"
#include "ipc/json_text.h"
#include "ipc/state_dir.h"
#include "pipeline/daemon.h"
#include "pipeline/query/explain.h"
#include "pipeline/query/ruleset_view.h"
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
	      "[--ignore-checksums] [--state-dir DIR]\n"
	      "       turnpike-dp explain CONFIG PARAMETERS\n"
	      "       turnpike-dp rules FILE... [--config CONFIG]\n",
	      stderr);
	return EXIT_USAGE;
}

/* Takes `result`, which is NULL after a failure. */
static bool print_result(json_t *result)
{
	if (!result)
		return false;
	json_dumpf(result, stdout, TP_JSON_LINE);
	putchar('\n');
	json_decref(result);
	return true;
}

int main(int argc, char **argv)
{
	static const struct option known[] = {
		{"state-dir", required_argument, NULL, 's'},
		{"out", required_argument, NULL, 'o'},
		{"events", required_argument, NULL, 'e'},
		{"ignore-checksums", no_argument, NULL, 'c'},
		{"config", required_argument, NULL, 'f'},
		{0},
	};
	const char *state_dir = TP_DEFAULT_STATE_DIR, *config = NULL;
	struct tp_replay_options replay = {0};
	struct tp_error error;
	bool succeeded;

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 's')
			state_dir = replay.cache_folder = optarg;
		else if (option == 'o')
			replay.out = optarg;
		else if (option == 'e')
			replay.events = optarg;
		else if (option == 'c')
			replay.ignore_checksums = true;
		else if (option == 'f')
			config = optarg;
		else
			return usage();
	}
	if (optind == argc) {
		tp_json_wipe_when_freed();
		succeeded = tp_daemon_run(state_dir, &error);
	} else if (argc - optind == 3 && strcmp(argv[optind], "replay") == 0) {
		replay.config = argv[optind + 1];
		replay.capture = argv[optind + 2];
		succeeded = print_result(tp_replay(&replay, &error));
	} else if (argc - optind == 3 && strcmp(argv[optind], "explain") == 0) {
		succeeded = print_result(
			tp_explain_offline(argv[optind + 1], argv[optind + 2], &error));
	} else if (argc - optind >= 2 && strcmp(argv[optind], "rules") == 0) {
		struct tp_texts files = {(const char **)&argv[optind + 1],
					 (size_t)(argc - optind - 1)};

		succeeded = print_result(tp_check_rule_files(files, config, &error));
	} else {
		return usage();
	}
	if (!succeeded)
		tp_log("%s", error.text);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
