#include "pipeline/ike/charon.h"

#include "base/heap.h"
#include "base/launch.h"
#include "vpn/keying.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Unlike plain charon it keeps no file with its process ID. It does not need systemd. */
#define PROGRAM "/usr/sbin/charon-systemd"
#define PLUGIN "libstrongswan-turnpike.so"

/* No plugin that is loaded fetches anything. The cache would keep revocation lists that have been
 * replaced. What certificates may be signed with is not asked of IKE's own signature, whose classic
 * form has only SHA-1. A request is given up after 16 s. */
#define SETTINGS \
	"charon-systemd {\n" \
	"  load = random nonce openssl aes sha1 sha2 md5 hmac kdf gcm drbg gmp pem pkcs1 pkcs8" \
	" x509 revocation constraints pubkey turnpike! vici!\n" \
	"  user = %s\n" \
	"  group = %s\n" \
	"  cert_cache = no\n" \
	"  signature_authentication_constraints = no\n" \
	"  retransmit_timeout = 1\n" \
	"  retransmit_base = 1.4\n" \
	"  retransmit_tries = 5\n" \
	"  half_open_timeout = 20\n" \
	"  init_limit_half_open = 4096\n" \
	"  block_threshold = 64\n" \
	"  delete_rekeyed_delay = 3\n" \
	"  ikesa_table_size = 1024\n" \
	"  ikesa_table_segments = 16\n" \
	"  journal {\n default = -1\n }\n" \
	"  filelog {\n stderr {\n default = %d\n ike_name = yes\n }\n }\n" \
	"  plugins {\n" \
	"    vici {\n socket = " TP_VICI_URI "\n }\n" \
	"    turnpike {\n version = " TP_VERSION "\n }\n" \
	"  }\n" \
	"}\n"

/* Without root there is nothing to give up, and to charon "root" means staying as it is. */
static int write_settings(void)
{
	int file = memfd_create("strongswan.conf", MFD_CLOEXEC);
	bool is_root = geteuid() == 0;
	const char *user = !is_root ? "root" : getpwnam("strongswan") ? "strongswan" : "nobody";
	int log_level = getenv("TURNPIKE_IKE_LOG") ? 1 : -1; /* Higher ones would show keys. */

	if (file >= 0)
		dprintf(file, SETTINGS, user, is_root ? "nogroup" : "root", log_level);
	return file;
}

static int open_beside_program(const char *relative)
{
	char program[PATH_MAX] = "";

	if (readlink("/proc/self/exe", program, sizeof(program) - 1) <= 0)
		return -1;

	char *path = tp_format("%s/%s", dirname(program), relative);
	int file = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	return file;
}

/* In a build folder, or else under the program's prefix. */
static int open_plugin(void)
{
	int file = open_beside_program("plugin/" PLUGIN);

	return file >= 0 ? file : open_beside_program("../" TP_PLUGIN_DIR "/" PLUGIN);
}

/* Returns charon's end. */
static int connect_pair(int type, int *ours)
{
	int ends[2] = {-1, -1};

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) == 0)
		fcntl(ends[0], F_SETFL, O_NONBLOCK);
	*ours = ends[0];
	return ends[1];
}

/* Returns a number above those that charon's descriptors are to have. */
static int move_clear(int descriptor)
{
	if (descriptor < 0)
		return -1;

	int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, TP_CHARON_DESCRIPTORS);

	close(descriptor);
	return moved;
}

/* Returns 0 or an errno. */
static int spawn(pid_t *process, const int *inherited)
{
	char *environment[] = {tp_format("STRONGSWAN_CONF=/proc/self/fd/%d", TP_CHARON_SETTINGS),
			       tp_format("LD_PRELOAD=/proc/self/fd/%d", TP_CHARON_PLUGIN), NULL};
	int failure =
		tp_launch(process, (char *[]){PROGRAM, NULL}, environment,
			  &inherited[TP_CHARON_KEYING], TP_CHARON_DESCRIPTORS - TP_CHARON_KEYING);

	free(environment[0]);
	free(environment[1]);
	return failure;
}

static void close_if_open(int descriptor)
{
	if (descriptor >= 0)
		close(descriptor);
}

bool tp_charon_start(struct tp_charon *charon, struct tp_error *error)
{
	if (access(PROGRAM, X_OK) != 0)
		return tp_fail(error, "IKE needs strongSwan; install the package charon-systemd");

	int plugin = open_plugin();

	if (plugin < 0)
		return tp_fail(error, "IKE needs " TP_PLUGIN_DIR "/" PLUGIN
				      ", which is built only with strongSwan's headers");

	int inherited[TP_CHARON_DESCRIPTORS] = {
		[TP_CHARON_KEYING] = move_clear(connect_pair(SOCK_SEQPACKET, &charon->keying)),
		[TP_CHARON_VICI] = move_clear(connect_pair(SOCK_STREAM, &charon->vici)),
		[TP_CHARON_SETTINGS] = move_clear(write_settings()),
		[TP_CHARON_PLUGIN] = move_clear(plugin),
	};
	int failure = 0;

	for (int number = TP_CHARON_KEYING; number < TP_CHARON_DESCRIPTORS; number++)
		if (inherited[number] < 0)
			failure = EMFILE;
	failure = failure ?: spawn(&charon->process, inherited);
	for (int number = TP_CHARON_KEYING; number < TP_CHARON_DESCRIPTORS; number++)
		close_if_open(inherited[number]);
	if (failure == 0)
		return true;
	close_if_open(charon->keying);
	close_if_open(charon->vici);
	return tp_fail(error, "cannot start " PROGRAM ": %s", strerror(failure));
}

void tp_charon_ask_to_stop(const struct tp_charon *charon)
{
	kill(charon->process, SIGTERM);
}

/* Where the signal is not permitted, the closed socket ends it. */
void tp_charon_kill(struct tp_charon *charon, struct tp_error *end)
{
	int status = 0;

	kill(charon->process, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(charon->process, &status, 0));
	if (WIFSIGNALED(status))
		tp_fail(end, "charon has ended with signal %d", WTERMSIG(status));
	else
		tp_fail(end, "charon has ended with status %d", WEXITSTATUS(status));
}
