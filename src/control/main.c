/* turnpiked: serves the control socket and writes the event log. Forwarding goes on without it. */
#include "base/log.h"
#include "control/control.h"
#include "ipc/json_text.h"
#include "ipc/state_dir.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	EXIT_USAGE = 2
};

static const char usage[] = "Usage: turnpiked [--state-dir DIR]\n"
			    "Turnpike's control daemon. `turnpike run` starts it.\n";

/* Returns the state folder, or ends the program. */
static const char *parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{"state-dir", required_argument, NULL, 'd'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'v'},
		{0},
	};
	const char *state_dir = TP_DEFAULT_STATE_DIR;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'd')
		state_dir = optarg;
	if (option == 'h' || option == 'v') {
		fputs(option == 'h' ? usage : "turnpiked " TP_VERSION "\n", stdout);
		exit(EXIT_SUCCESS);
	}
	if (option != -1 || optind < argc) {
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
	return state_dir;
}

static void on_stop_signal(evutil_socket_t signal_number, short what, void *loop)
{
	(void)signal_number, (void)what;
	event_base_loopbreak(loop);
}

static bool serve(struct event_base *loop, const char *state_dir, struct tp_error *error)
{
	struct tp_control *control = tp_control_create(loop, state_dir, error);

	if (!control)
		return false;

	bool stopped = event_base_dispatch(loop) == 0;

	tp_control_destroy(control);
	return stopped || tp_fail(error, "the event loop failed");
}

static bool serve_until_signal(const char *state_dir, struct tp_error *error)
{
	struct event_base *loop = event_base_new();

	if (!loop)
		return tp_fail(error, "cannot create an event loop");

	struct event *terminate = evsignal_new(loop, SIGTERM, on_stop_signal, loop);
	struct event *interrupt = evsignal_new(loop, SIGINT, on_stop_signal, loop);

	evsignal_add(terminate, NULL);
	evsignal_add(interrupt, NULL);
	signal(SIGXFSZ, SIG_IGN); /* An event log at its size limit is a failed write. */

	bool served = serve(loop, state_dir, error);

	event_free(terminate);
	event_free(interrupt);
	event_base_free(loop);
	return served;
}

int main(int argc, char **argv)
{
	const char *state_dir = parse_arguments(argc, argv);
	struct tp_error error;

	tp_json_wipe_when_freed();
	if (tp_state_dir_lock(state_dir, "turnpiked", &error) &&
	    serve_until_signal(state_dir, &error))
		return EXIT_SUCCESS;
	tp_log("%s", error.text);
	return EXIT_FAILURE;
}
