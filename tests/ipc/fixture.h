/* A temporary state folder and an event loop for each test, and checks on JSON. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <event2/event.h>
#include <jansson.h>

/* The folder's path is too long for a socket address, so every test also covers that. */
extern char state_dir[];
extern struct event_base *loop;

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* Valid until the next call. */
const char *state_path(const char *name);
/* Runs the loop for this long. */
void run_loop_ms(unsigned duration_ms);

/* Tests write JSON with single quotes. The caller frees the text, or releases the value. */
char *with_double_quotes(const char *text);
json_t *parse_json(const char *text);
void assert_json(const json_t *actual, const char *expected);
