/* A request is judged by the packet that completes its head, so the server never gets all of a
 * blocked one. Servers differ on a request that names several hosts, so each of them counts. */
#include "inspect/protocol/text.h"
#include "pipeline/filter/refusal.h"
#include "pipeline/filter/watch.h"

struct request {
	const struct tp_filter_watch *watch;
	bool is_tunnel, has_host;
	bool is_target_unclear; /* Servers differ on where it ends. */
	struct tp_bytes path;
	struct tp_url url; /* The last that was judged. */
	struct tp_filter_verdict verdict;
};

/* Empty if the message has none. */
static struct tp_bytes field_of(struct tp_message *message, enum tp_field_name field)
{
	struct tp_bytes value;

	return tp_message_field(message, field, 0, &value) ? value : TP_BYTES("");
}

static void judge_url(struct request *request)
{
	request->has_host = true;
	if (!request->is_tunnel) {
		tp_url_add_path(&request->url, request->path);
		request->url.is_ambiguous |= request->is_target_unclear;
	}
	request->verdict = tp_filter_judge(&request->watch->filter, &request->url);
}

static void judge_host(struct request *request, struct tp_bytes authority)
{
	if (request->verdict.is_blocked)
		return;
	tp_url_set_authority(&request->url, authority);
	if (request->url.host_size > 0)
		judge_url(request);
}

static bool is_between_hosts(uint8_t byte)
{
	return byte == ',' || byte <= ' ';
}

static bool is_of_host(uint8_t byte)
{
	return !is_between_hosts(byte);
}

/* Some servers read it as a URL. Others stop at the first colon, whatever follows. */
static void judge_header_host(struct request *request, struct tp_bytes value)
{
	struct tp_bytes authority = tp_url_split(value).authority;

	judge_host(request, authority);
	if (authority.data != value.data)
		judge_host(request, value);
}

/* Headers of one name come joined by commas. No server takes more than a few, and each would cost
 * a reading of the path. */
static void judge_hosts(struct request *request, struct tp_bytes header)
{
	enum {
		MOST_HOSTS = 8
	};

	for (unsigned count = 0; (header = tp_text_trim_start(header, is_between_hosts)).size > 0;
	     count++) {
		size_t size = tp_text_span(header, is_of_host);

		if (count == MOST_HOSTS) {
			request->verdict = (struct tp_filter_verdict){.is_blocked = true};
			return;
		}
		judge_header_host(request, tp_bytes_first(header, size));
		if (request->verdict.is_blocked)
			return;
		header = tp_bytes_after(header, size);
	}
}

/* The field of the host gives the target's, if that has one. */
static struct tp_bytes host_header_beside_target(struct tp_message *message)
{
	const struct tp_bytes name = TP_BYTES("host:");
	struct tp_bytes line;

	for (unsigned i = 0; tp_message_field(message, TP_FIELD_HTTP_EACH_HEADER, i, &line); i++)
		if (tp_text_is(tp_bytes_first(line, name.size), name))
			return tp_bytes_after(line, name.size);
	return TP_BYTES("");
}

/* A browser ends the host at a backslash. A proxy may take that for a part of a user's name. */
static void judge_target_hosts(struct request *request, struct tp_url_parts target)
{
	struct tp_bytes rest = tp_bytes_first(target.path, tp_text_find(target.path, '/'));

	judge_host(request, target.authority);
	if (!tp_text_starts_with(rest, TP_BYTES("\\")) || !memchr(rest.data, '@', rest.size))
		return;

	size_t start =
		(size_t)((const uint8_t *)memrchr(rest.data, '@', rest.size) - rest.data) + 1;
	struct tp_url_parts other = tp_url_split(tp_bytes_after(target.path, start));

	request->path = other.path;
	judge_host(request, other.authority);
}

static bool is_of_clear_target(uint8_t byte)
{
	return byte > ' ' && byte != '#';
}

/* What follows a space in the target is read as the start of the version. */
static bool has_clear_target(struct tp_message *message)
{
	struct tp_bytes target = field_of(message, TP_FIELD_HTTP_RAW_URI);
	struct tp_bytes version =
		tp_text_trim(field_of(message, TP_FIELD_HTTP_VERSION), tp_text_is_space);

	return tp_text_span(target, is_of_clear_target) == target.size &&
	       (version.size == 0 || (version.size == sizeof("HTTP/1.1") - 1 &&
				      tp_text_starts_with(version, TP_BYTES("HTTP/"))));
}

static void judge_request(struct request *request, struct tp_message *message)
{
	struct tp_bytes target = field_of(message, TP_FIELD_HTTP_RAW_URI);
	struct tp_url_parts parts = tp_url_split(target);
	bool is_absolute = request->is_tunnel || parts.scheme.size > 0;

	request->path = is_absolute ? parts.path : target;
	request->is_target_unclear = !has_clear_target(message);
	if (is_absolute)
		judge_target_hosts(request, parts);
	if (!request->verdict.is_blocked && message->settled & TP_FIELD_BIT(TP_FIELD_HTTP_RAW_HOST))
		judge_hosts(request, is_absolute ? host_header_beside_target(message)
						 : field_of(message, TP_FIELD_HTTP_RAW_HOST));
	if (!request->has_host) {
		tp_url_set_address(&request->url, request->watch->server);
		judge_url(request);
	}
}

/* A request of HTTP/0.9 is only its line. */
static bool can_be_served(struct tp_message *message, tp_field_set fresh)
{
	return fresh & TP_FIELD_BIT(TP_FIELD_HTTP_RAW_HOST) ||
	       (fresh & TP_FIELD_BIT(TP_FIELD_HTTP_VERSION) &&
		field_of(message, TP_FIELD_HTTP_VERSION).size == 0);
}

void tp_filter_read_request(struct tp_visit *visit, struct tp_filter_watch *watch,
			    struct tp_message *message, tp_field_set fresh)
{
	struct tp_bytes method = field_of(message, TP_FIELD_HTTP_METHOD);
	struct tp_refusal room;

	if (method.size == 0)
		return;
	watch->unanswered += (fresh & TP_FIELD_BIT(TP_FIELD_HTTP_METHOD)) != 0;
	if (!can_be_served(message, fresh))
		return;

	struct request request = {watch, .is_tunnel = tp_text_is(method, TP_BYTES("CONNECT"))};

	watch->has_asked_for_tunnel |= request.is_tunnel;
	judge_request(&request, message);
	if (!request.verdict.is_blocked)
		return;
	tp_filter_report(visit, &request.url, request.verdict);
	/* A page would pass for the answer to an earlier request, or for a part of it. */
	if (watch->unanswered > 1)
		tp_filter_refuse(visit, TP_BYTES(""));
	else
		tp_filter_refuse(visit, tp_refusal_page(&room, &request.url,
							!tp_text_is(method, TP_BYTES("HEAD"))));
}

static bool is_final(struct tp_message *response)
{
	struct tp_bytes status = field_of(response, TP_FIELD_HTTP_STATUS_CODE);

	return status.size > 0 && status.data[0] != '1';
}

static bool announces_close(struct tp_message *response)
{
	struct tp_bytes connection = field_of(response, TP_FIELD_HTTP_CONNECTION);

	if (connection.size > 0)
		return tp_text_is(connection, TP_BYTES("close"));
	return tp_text_is(field_of(response, TP_FIELD_HTTP_VERSION), TP_BYTES("HTTP/1.0"));
}

/* Only the server's word counts: a client that has promised to close can still ask for more. */
void tp_filter_read_response(struct tp_visit *visit, const struct tp_filter_watch *watch,
			     struct tp_message *response, tp_field_set fresh)
{
	if (fresh & TP_FIELD_BIT(TP_FIELD_HTTP_CONNECTION) && !watch->has_asked_for_tunnel &&
	    is_final(response) && announces_close(response))
		tp_visit_finish(visit, TP_INSPECTOR_FILTER);
}

void tp_filter_end_response(struct tp_filter_watch *watch, struct tp_message *response)
{
	watch->unanswered -= watch->unanswered > 0 && is_final(response);
}
