#include "control/users/users.h"

#include "base/heap.h"
#include "control/users/accounts.h"
#include "control/users/portal.h"
#include "control/users/sign_ins.h"

#include <sodium.h>

enum {
	REVIEW_INTERVAL_S = 2
};

static json_int_t size_of(struct tp_book *book)
{
	json_auto_t *entries = tp_book_entries(book);

	return (json_int_t)json_object_size(entries);
}

static void on_review(evutil_socket_t fd, short what, void *argument)
{
	struct tp_users *users = argument;

	(void)fd, (void)what;
	if (size_of(users->sign_ins) > 0)
		tp_sign_ins_review(users);
}

struct tp_users *tp_users_create(struct event_base *loop, struct tp_control *control,
				 struct tp_error *error)
{
	struct tp_users *users = tp_allocate(1, sizeof(*users));

	users->control = control;
	users->log.outputs = control->outputs;
	users->settings = tp_user_settings_read(NULL);
	users->review = event_new(loop, -1, EV_PERSIST, on_review, users);
	if (sodium_init() < 0) {
		tp_fail(error, "cannot start libsodium");
	} else {
		users->sign_ins = tp_book_create(loop, control, &tp_sign_in_book, error);
		users->accounts = tp_book_create(loop, control, &tp_account_book, error);
	}
	if (!users->sign_ins || !users->accounts) {
		tp_users_stop(users);
		tp_users_destroy(users);
		return NULL;
	}
	control->sets[TP_SIGN_IN_SET] = tp_book_set(users->sign_ins);
	control->sets[TP_ACCOUNT_SET] = tp_book_set(users->accounts);
	users->portal = tp_portal_create(loop, users);
	evtimer_add(users->review, &(struct timeval){.tv_sec = REVIEW_INTERVAL_S});
	return users;
}

/* Each gives work to those after it. */
void tp_users_stop(struct tp_users *users)
{
	if (!users)
		return;
	tp_portal_stop(users->portal);
	tp_book_drain(users->accounts);
	tp_book_drain(users->sign_ins);
}

void tp_users_destroy(struct tp_users *users)
{
	if (!users)
		return;
	tp_portal_destroy(users->portal);
	tp_book_destroy(users->accounts);
	tp_book_destroy(users->sign_ins);
	event_free(users->review);
	json_decref(users->doubts);
	json_decref(users->section);
	free(users);
}

void tp_users_configure(struct tp_users *users, json_t *document)
{
	json_decref(users->section);
	users->section = json_incref(json_object_get(document, "users"));
	users->settings = tp_user_settings_read(document);
}

json_t *tp_users_report(struct tp_users *users)
{
	return json_pack("{sI sI so}", "signed-in", size_of(users->sign_ins), "accounts",
			 size_of(users->accounts), "events", tp_user_log_counts(&users->log));
}
