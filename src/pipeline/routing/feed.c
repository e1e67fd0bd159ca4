#include "pipeline/routing/feed.h"

#include "base/heap.h"
#include "base/log.h"
#include "pipeline/query/query.h"
#include "pipeline/routing/feed_socket.h"
#include "pipeline/routing/feed_statics.h"
#include "pipeline/routing/feed_table.h"
#include "pipeline/routing/keeper.h"
#include "pipeline/routing/routing.h"

#include <errno.h>
#include <stdlib.h>

enum {
	READ_IN_A_STEP = 512,
	SWEPT_IN_A_STEP = 2048,
	WRITTEN_IN_A_STEP = 64,
	LEAST_REST_MS = 10, /* Between dumps. After a long one, as long as it took. */
};

enum stage {
	FOLLOWING,
	DUMPING,
	SWEEPING,
};

struct channel {
	struct mnl_socket *socket;
	struct event *readable;
};

struct tp_route_feed {
	struct tp_daemon *daemon;
	unsigned router_id;
	const struct tp_router *router; /* From the last update. */
	struct tp_tap_places taps;
	struct channel news, dump;
	struct mnl_socket *requests;
	struct event *chores;
	struct tp_feed_table *table;
	struct tp_feed_statics statics;
	enum stage stage;
	bool wants_dump;
	bool doubts_statics; /* They are written again before that dump. */
	bool is_behind; /* News was lost, and some from before the loss is still to be read. */
	bool is_second_dump;
	bool has_refused; /* Since the last dump began. */
	uint64_t dump_began_ms, resting_until_ms;
};

static void teach(void *context, struct tp_prefix prefix, const struct tp_lesson *lesson)
{
	struct tp_route_feed *feed = context;
	struct tp_pipeline *pipeline = feed->daemon->pipeline;

	if (!lesson)
		tp_routing_forget(pipeline, feed->router, prefix);
	else if (!tp_routing_learn(pipeline, feed->router, lesson, tp_query_patience))
		feed->has_refused = true;
}

static void refuse(void *context)
{
	struct tp_route_feed *feed = context;

	tp_routing_count_refusal(feed->daemon->pipeline, feed->router);
	feed->has_refused = true;
}

static bool can_dump(const struct tp_route_feed *feed)
{
	return feed->wants_dump && feed->stage == FOLLOWING && !feed->is_behind;
}

static void end_step(struct tp_route_feed *feed)
{
	uint64_t now_ms = tp_clock_ms(feed->daemon->clock);
	bool is_busy = feed->stage == SWEEPING || tp_feed_statics_are_due(&feed->statics);
	uint64_t rest_ms = is_busy ? 0 : RTE_MAX(feed->resting_until_ms, now_ms) - now_ms;
	struct timeval rest = {(time_t)(rest_ms / 1000), (suseconds_t)(rest_ms % 1000 * 1000)};

	tp_route_keeper_wake(feed->daemon->route_keeper);
	if (is_busy || can_dump(feed))
		evtimer_add(feed->chores, &rest);
}

static void begin_dump(struct tp_route_feed *feed, uint64_t now_ms)
{
	tp_feed_socket_catch_up(feed->requests);
	if (feed->doubts_statics)
		tp_feed_statics_doubt(&feed->statics);
	feed->doubts_statics = false;
	feed->resting_until_ms = now_ms + LEAST_REST_MS;
	if (!tp_feed_socket_request_routes(feed->dump.socket))
		return;
	tp_feed_table_begin_dump(feed->table);
	feed->stage = DUMPING;
	feed->wants_dump = feed->has_refused = false;
	feed->dump_began_ms = now_ms;
}

static void end_dump(struct tp_route_feed *feed, bool is_whole)
{
	uint64_t now_ms = tp_clock_ms(feed->daemon->clock);
	bool may_have_skipped = tp_feed_table_end_dump(feed->table);

	feed->is_second_dump = may_have_skipped && !feed->is_second_dump;
	feed->wants_dump |= !is_whole || feed->is_second_dump;
	feed->stage = is_whole ? SWEEPING : FOLLOWING;
	feed->resting_until_ms = now_ms + LEAST_REST_MS + (now_ms - feed->dump_began_ms);
}

static void do_chores(evutil_socket_t unused, short events, void *context)
{
	struct tp_route_feed *feed = context;
	uint64_t now_ms = tp_clock_ms(feed->daemon->clock);

	(void)unused, (void)events;
	if (feed->stage == SWEEPING && tp_feed_table_sweep(feed->table, SWEPT_IN_A_STEP)) {
		feed->stage = FOLLOWING;
		feed->wants_dump |= tp_feed_table_has_spared(feed->table);
	}
	if (can_dump(feed) && now_ms >= feed->resting_until_ms)
		begin_dump(feed, now_ms);
	tp_feed_statics_write(&feed->statics, feed->requests, WRITTEN_IN_A_STEP);
	end_step(feed);
}

static bool read_route(struct tp_route_feed *feed, const struct nlmsghdr *message,
		       struct tp_kernel_route *route)
{
	if (!tp_kernel_route_read(message, &feed->taps, route))
		return false;
	if (route->protocol == TP_OWN_PROTOCOL)
		tp_feed_statics_notice(&feed->statics, route->key,
				       message->nlmsg_type == RTM_NEWROUTE);
	return true;
}

static enum tp_route_news news_in(const struct nlmsghdr *message)
{
	if (message->nlmsg_type == RTM_DELROUTE)
		return TP_ROUTE_REMOVED;
	return message->nlmsg_flags & (NLM_F_REPLACE | NLM_F_EXCL) ? TP_ROUTE_SET
								   : TP_ROUTE_APPENDED;
}

static void take_news(struct tp_route_feed *feed, const struct nlmsghdr *message)
{
	struct tp_kernel_route route;

	switch (message->nlmsg_type) {
	case RTM_NEWROUTE:
	case RTM_DELROUTE:
		if (read_route(feed, message, &route) &&
		    !tp_feed_table_hear(feed->table, news_in(message), &route))
			feed->wants_dump = true;
		break;
	case RTM_NEWLINK:
	case RTM_DELLINK:
	case RTM_NEWADDR:
	case RTM_DELADDR:
		feed->wants_dump = feed->doubts_statics = true;
		break;
	case RTM_DELNEXTHOP:
		feed->wants_dump = true;
		break;
	default:
		break;
	}
}

static void take_dumped(struct tp_route_feed *feed, const struct nlmsghdr *message)
{
	const int *failure = mnl_nlmsg_get_payload(message);
	struct tp_kernel_route route;

	if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
		end_dump(feed, *failure == 0);
	else if (message->nlmsg_type == RTM_NEWROUTE && read_route(feed, message, &route))
		tp_feed_table_confirm(feed->table, &route);
}

/* Returns 0 if it has read a step's worth, and otherwise the errno that has stopped it. */
static int read_messages(struct tp_route_feed *feed, struct mnl_socket *socket,
			 void (*take)(struct tp_route_feed *, const struct nlmsghdr *))
{
	_Alignas(struct nlmsghdr) char buffer[TP_NETLINK_BUFFER];

	for (unsigned count = 0; count < READ_IN_A_STEP;) {
		int left = (int)mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

		if (left < 0)
			return errno;
		for (const struct nlmsghdr *message = (void *)buffer; mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left), count++)
			take(feed, message);
	}
	return 0;
}

static void read_news(evutil_socket_t unused, short events, void *context)
{
	struct tp_route_feed *feed = context;
	int failure = read_messages(feed, feed->news.socket, take_news);

	(void)unused, (void)events;
	if (failure == EAGAIN) {
		feed->is_behind = false;
	} else if (failure != 0) {
		if (!feed->is_behind)
			tp_log("router %s: routes changed faster than they were read; reading all "
			       "of them again",
			       feed->router->config->name);
		feed->is_behind = feed->wants_dump = feed->doubts_statics = true;
	}
	/* Only a read that finds nothing shows that we have caught up. */
	if (feed->is_behind)
		event_add(feed->news.readable, &(struct timeval){.tv_usec = 1000});
	else
		event_remove_timer(feed->news.readable);
	end_step(feed);
}

static void read_dump(evutil_socket_t unused, short events, void *context)
{
	struct tp_route_feed *feed = context;

	(void)unused, (void)events;
	read_messages(feed, feed->dump.socket, take_dumped);
	end_step(feed);
}

static bool open_channel(struct tp_route_feed *feed, struct channel *channel, int namespace_fd,
			 event_callback_fn read, struct tp_error *error)
{
	channel->socket = tp_feed_socket_open(namespace_fd, error);
	if (!channel->socket)
		return false;
	channel->readable = event_new(feed->daemon->loop, mnl_socket_get_fd(channel->socket),
				      EV_READ | EV_PERSIST, read, feed);
	event_add(channel->readable, NULL);
	return true;
}

static void close_channel(struct channel *channel)
{
	if (!channel->socket)
		return;
	event_free(channel->readable);
	mnl_socket_close(channel->socket);
}

static void destroy(struct tp_route_feed *feed)
{
	close_channel(&feed->news);
	close_channel(&feed->dump);
	if (feed->requests)
		mnl_socket_close(feed->requests);
	event_free(feed->chores);
	tp_feed_table_destroy(feed->table);
	tp_feed_statics_clear(&feed->statics);
	free(feed->taps.places);
	free(feed);
}

struct tp_route_feed *tp_route_feed_open(struct tp_daemon *daemon, unsigned router_id,
					 int namespace_fd, struct tp_error *error)
{
	struct tp_route_feed *feed = tp_allocate(1, sizeof(*feed));

	*feed = (struct tp_route_feed){
		.daemon = daemon,
		.router_id = router_id,
		.requests = tp_feed_socket_open(namespace_fd, error),
		.chores = evtimer_new(daemon->loop, do_chores, feed),
		.table = tp_feed_table_create(TP_MAX_LEARNED_ROUTES,
					      (struct tp_feed_pupil){feed, teach, refuse}),
		.wants_dump = true,
	};
	if (feed->requests && open_channel(feed, &feed->dump, namespace_fd, read_dump, error) &&
	    open_channel(feed, &feed->news, namespace_fd, read_news, error) &&
	    tp_feed_socket_subscribe(feed->news.socket, error))
		return feed;
	destroy(feed);
	return NULL;
}

static const struct tp_router *find_router(const struct tp_route_feed *feed)
{
	const struct tp_snapshot *snapshot = feed->daemon->pipeline->snapshot;

	for (size_t i = 0; i < snapshot->config->router_count; i++)
		if (snapshot->routers[i].id == feed->router_id)
			return &snapshot->routers[i];
	return NULL;
}

static bool are_same(const struct tp_tap_places *a, const struct tp_tap_places *b)
{
	bool is_same = a->count == b->count;

	for (size_t i = 0; is_same && i < a->count; i++)
		is_same = a->places[i].ifindex == b->places[i].ifindex &&
			  a->places[i].interface == b->places[i].interface;
	return is_same;
}

void tp_route_feed_update(struct tp_route_feed *feed, const struct tp_tap_place *taps, size_t count)
{
	struct tp_tap_places before = feed->taps;

	feed->router = find_router(feed);
	feed->taps = tp_tap_places_of(taps, count);
	feed->wants_dump |= feed->has_refused || !are_same(&before, &feed->taps);
	free(before.places);
	tp_feed_statics_update(&feed->statics, feed->daemon->pipeline->snapshot, feed->router,
			       &feed->taps);
	end_step(feed);
}

void tp_route_feed_close(struct tp_route_feed *feed)
{
	if (!feed)
		return;

	const struct tp_router *router = find_router(feed);

	if (router) {
		tp_routing_begin_refresh(feed->daemon->pipeline, router);
		tp_routing_end_refresh(feed->daemon->pipeline, router, tp_query_patience);
		tp_route_keeper_wake(feed->daemon->route_keeper);
	}
	destroy(feed);
}
