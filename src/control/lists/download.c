#include "control/lists/download.h"

#include "base/heap.h"
#include "config/list_reader.h"
#include "ipc/loop_worker.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
	CONNECT_SECONDS = 15,
	STALL_SECONDS = 30,
	TOTAL_SECONDS = 100, /* A command waits 120. */
	MAX_REDIRECTS = 5,
	STATUS_OK = 200,
};

struct tp_download {
	LIST_ENTRY(tp_download) link;
	struct tp_loop_worker *worker;
	tp_download_callback *done;
	void *context;
	atomic_bool is_cancelled;

	/* The thread's, until it has finished. */
	const char *folder;
	char *url;
	int file;
	size_t size;
	bool is_whole;
	struct tp_error error;
};

struct tp_downloads {
	struct event_base *loop;
	const char *folder;
	LIST_HEAD(, tp_download) running;
};

/* On the thread */

static bool fail_to_keep(struct tp_download *download)
{
	return tp_fail(&download->error, "cannot keep it in %s: %s", download->folder,
		       strerror(errno));
}

/* To take less than is offered ends the transfer. */
static size_t keep(char *bytes, size_t one, size_t size, void *argument)
{
	struct tp_download *download = argument;

	(void)one;
	download->size += size;
	if (download->size > TP_MAX_LIST_SIZE)
		return tp_fail(&download->error, "it is larger than %d MiB",
			       TP_MAX_LIST_SIZE >> 20);
	errno = ENOSPC; /* What a short write means. */
	return write(download->file, bytes, size) == (ssize_t)size ? size : fail_to_keep(download);
}

static int must_stop(void *argument, curl_off_t expected, curl_off_t received, curl_off_t to_send,
		     curl_off_t sent)
{
	struct tp_download *download = argument;

	(void)expected, (void)received, (void)to_send, (void)sent;
	return download->is_cancelled;
}

/* libcurl verifies certificates and host names unless it is told not to. */
static void set_options(CURL *curl, struct tp_download *download)
{
	bool is_secure = strncasecmp(download->url, "https:", strlen("https:")) == 0;

	curl_easy_setopt(curl, CURLOPT_URL, download->url);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "turnpike/" TP_VERSION);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)TP_MAX_LIST_SIZE);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* Do not wait for a name lookup. */
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, download);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, must_stop);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, download);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

static bool transfer(struct tp_download *download)
{
	char cause[CURL_ERROR_SIZE] = "";
	CURL *curl = curl_easy_init();
	long status = 0;

	set_options(curl, download);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);

	CURLcode code = curl_easy_perform(curl);

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_cleanup(curl);
	if (download->error.text[0])
		return false;
	if (code == CURLE_HTTP_RETURNED_ERROR || (code == CURLE_OK && status != STATUS_OK))
		return tp_fail(&download->error, "the server answered with status %ld", status);
	return code == CURLE_OK ||
	       tp_fail(&download->error, "%s", *cause ? cause : curl_easy_strerror(code));
}

static void fetch(void *argument)
{
	struct tp_download *download = argument;
	char *path = tp_format("%s/download-XXXXXX", download->folder);

	download->file = mkostemp(path, O_CLOEXEC);
	if (download->file < 0 || unlink(path) != 0)
		fail_to_keep(download);
	else
		download->is_whole = transfer(download) && lseek(download->file, 0, SEEK_SET) == 0;
	free(path);
}

/* On the loop */

static void finish(void *argument)
{
	struct tp_download *download = argument;

	LIST_REMOVE(download, link);
	if (download->file >= 0 && (download->is_cancelled || !download->is_whole)) {
		close(download->file);
		download->file = -1;
	}
	if (!download->is_cancelled)
		download->done(download->file, &download->error, download->context);
	tp_loop_worker_destroy(download->worker);
	free(download->url);
	free(download);
}

struct tp_download *tp_download_start(struct tp_downloads *downloads, const char *url,
				      tp_download_callback *done, void *context)
{
	struct tp_error error;
	struct tp_loop_worker *worker = tp_loop_worker_create(downloads->loop, &error);

	if (!worker) {
		done(-1, &error, context);
		return NULL;
	}

	struct tp_download *download = tp_allocate(1, sizeof(*download));

	*download = (struct tp_download){
		.worker = worker,
		.done = done,
		.context = context,
		.folder = downloads->folder,
		.url = tp_format("%s", url),
	};
	LIST_INSERT_HEAD(&downloads->running, download, link);
	tp_loop_worker_add(worker, fetch, finish, download);
	return download;
}

void tp_download_cancel(struct tp_download *download)
{
	download->is_cancelled = true;
}

struct tp_downloads *tp_downloads_create(struct event_base *loop, const char *folder)
{
	struct tp_downloads *downloads = tp_allocate(1, sizeof(*downloads));

	*downloads = (struct tp_downloads){.loop = loop, .folder = folder};
	return downloads;
}

void tp_downloads_destroy(struct tp_downloads *downloads)
{
	while (!LIST_EMPTY(&downloads->running)) {
		struct tp_loop_worker *worker = LIST_FIRST(&downloads->running)->worker;

		LIST_FIRST(&downloads->running)->worker = NULL;
		tp_loop_worker_destroy(worker);
	}
	free(downloads);
}
