/* What the commands print, given answers on a real control socket. */
#include "fixture.h"

#include "cli/arguments.h"
#include "ipc/rpc_server.h"
#include "ipc/state_dir.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAT_SESSION \
	"{'protocol':'tcp','state':'established','policy':'web\\u001b[2J','age':61," \
	"'original':{'source':'10.0.0.5','source-port':40000,'destination':'192.0.2.7'," \
	"'destination-port':443},'translated':{'source':'192.0.2.1','source-port':1024," \
	"'destination':'192.0.2.7','destination-port':443}," \
	"'to-server':{'packets':5,'bytes':300,'express':true}," \
	"'to-client':{'packets':4,'bytes':900,'express':false},'why-not-express':['policy']}"

static char output[4096];

/* The context holds the answers, by cursor. */
static void answer_by_cursor(struct tp_rpc_call *call, json_t *params, void *answers)
{
	json_t *answer =
		json_array_get(answers, json_integer_value(json_object_get(params, "cursor")));

	if (answer)
		tp_rpc_reply(call, json_incref(answer));
	else
		tp_rpc_refuse(call, TP_RPC_UNAVAILABLE, "the data plane has gone");
}

static _Noreturn void run_in_child(char *const *words)
{
	struct tp_invocation invocation = {0};
	struct tp_error error;

	if (!freopen(state_path("output"), "w", stdout) ||
	    !tp_arguments_parse(words, &invocation, &error))
		_exit(TP_EXIT_USAGE);
	invocation.state_dir = state_dir;

	enum tp_exit status = invocation.command->run(&invocation);

	fflush(stdout);
	_exit(status);
}

/* Returns the exit status, and leaves what was printed in `output`. */
static int run_with(const struct tp_rpc_method *methods, const char *answers_text,
		    char *const *words)
{
	json_t *answers = parse_json(answers_text);
	struct tp_error error;
	struct tp_rpc_server *server =
		tp_rpc_server_create(loop, state_dir, TP_CONTROL_SOCKET, methods, answers, &error);
	int status = 0;

	fflush(stdout);

	pid_t child = fork();

	if (child == 0)
		run_in_child(words);
	while (waitpid(child, &status, WNOHANG) == 0)
		run_loop_ms(1);
	tp_rpc_server_destroy(server);
	json_decref(answers);

	FILE *file = fopen(state_path("output"), "r");

	output[fread(output, 1, sizeof(output) - 1, file)] = '\0';
	fclose(file);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static int run(const char *method, const char *answers_text, char *const *words)
{
	return run_with((struct tp_rpc_method[]){{method, "", answer_by_cursor}, {0}}, answers_text,
			words);
}

static void json_sessions_join_all_pages(void **state)
{
	char *words[] = {"show", "sessions", "--json", NULL};

	(void)state;
	assert_int_equal(run("sessions.list",
			     "[{'sessions':[{'id':1}],'cursor':1},{'sessions':[],'cursor':2},"
			     "{'sessions':[{'id':2},{'id':3}],'cursor':null}]",
			     words),
			 TP_EXIT_SUCCESS);
	assert_string_equal(output, "{\"sessions\":[{\"id\":1},{\"id\":2},{\"id\":3}]}\n");

	run("sessions.list", "[{'sessions':[],'cursor':null}]", words);
	assert_string_equal(output, "{\"sessions\":[]}\n");

	assert_int_equal(run("sessions.list", "[{'sessions':[{'id':1}],'cursor':1}]", words),
			 TP_EXIT_FAILURE);
	assert_string_equal(output, "{\"sessions\":[{\"id\":1}");
}

static void the_session_table_is_aligned_and_escaped(void **state)
{
	(void)state;
	run("sessions.list", "[{'sessions':[" NAT_SESSION "],'cursor':null}]",
	    (char *[]){"show", "sessions", NULL});
	assert_string_equal(output,
			    "PROTO  SOURCE          DESTINATION    NAT                  "
			    "STATE        POLICY      AGE  PACKETS    BYTES  APPLICATION  EXPRESS\n"
			    "tcp    10.0.0.5:40000  192.0.2.7:443  from 192.0.2.1:1024  "
			    "established  web\\x1b[2J  61s      5/4  300/900  -            "
			    "to-server (policy)\n");
}

static void sessions_name_their_application_and_what_holds_them(void **state)
{
	(void)state;
	run("sessions.list",
	    "[{'sessions':[{'application':'ssh','why-not-express':['tcp-state','inspection'],"
	    "'inspectors':['filter','ips']},{'application':'tor','why-not-express':['inspection'],"
	    "'inspectors':[],'dropped-as':'policy-deny'}],'cursor':null}]",
	    (char *[]){"show", "sessions", NULL});
	assert_non_null(strstr(output, "ssh          off (tcp-state,inspection: filter,ips)\n"));
	assert_non_null(strstr(output, "tor          off (dropped as policy-deny)\n"));
}

static void rules_come_with_the_reasons_for_those_refused(void **state)
{
	static const char answer[] =
		"[{'loaded':7,'dropping':2,'disabled':1,'refused-count':3,'from-cache':true,"
		"'compile-ms':40,'memory':3145728,'files':['a.rules','b.rules'],'refused':["
		"{'file':'a.rules','line':4,'sid':99,'reason':'no \\u001b here'},"
		"{'file':'b.rules','line':1,'sid':null,'reason':'not a rule'}]}]";
	static const char expected[] =
		"a.rules:4: sid 99: no \\x1b here\n"
		"b.rules:1: not a rule\n"
		"and 1 more; `turnpike rules check` lists them all\n"
		"Files      a.rules,b.rules\n"
		"Rules      7 loaded, of which 2 drop; 1 disabled, 3 refused\n"
		"Compiled   from the cache, in 40 ms\n"
		"Memory     3.0 MiB\n";

	(void)state;
	run("rules.get", answer, (char *[]){"show", "rules", NULL});
	assert_string_equal(output, expected);
	run("rules.reload", answer, (char *[]){"rules", "reload", NULL});
	assert_string_equal(output, expected);
	run("rules.get", "[{'files':[]}]", (char *[]){"show", "rules", NULL});
	assert_string_equal(output, "No rules are configured.\n");
}

static void inspection_is_taken_from_the_status(void **state)
{
	static const char answer[] = "[{'inspection':{'memory-limit':4096,'alerts':12}}]";

	(void)state;
	run("status.get", answer, (char *[]){"show", "inspection", NULL});
	assert_non_null(strstr(output, "\nmemory-limit   4096  "));
	assert_non_null(strstr(output, "\nalerts           12  "));
	run("status.get", answer, (char *[]){"show", "inspection", "--json", NULL});
	assert_string_equal(output, "{\"memory-limit\":4096,\"alerts\":12}\n");
	assert_int_equal(run("status.get", "[{}]", (char *[]){"show", "inspection", NULL}),
			 TP_EXIT_FAILURE);
}

static void drops_list_only_what_happened(void **state)
{
	(void)state;
	run("drops.list",
	    "[{'drops':[{'reason':'not-ip','packets':0,'description':'No.'},"
	    "{'reason':'caf\\u00e9','packets':12,'description':'\\u009b\\n'}]}]",
	    (char *[]){"show", "drops", NULL});
	assert_string_equal(output, "REASON  PACKETS  DESCRIPTION\n"
				    "caf\xc3\xa9         12  \\x9b\\x0a\n");
}

static void status_gives_the_express_share_of_forwarded_packets(void **state)
{
	(void)state;
	run("status.get", "[{'packets':{'received':900,'express':199,'slow':1,'dropped':700}}]",
	    (char *[]){"status", NULL});
	assert_non_null(strstr(output, "99.50% of forwarded packets (199 express, 1 slow)\n"));
}

static void the_cluster_is_shown_with_its_troubles(void **state)
{
	char *words[] = {"show", "cluster", NULL};

	(void)state;
	assert_int_equal(run("cluster.get", "[null]", words), TP_EXIT_SUCCESS);
	assert_string_equal(output, "This firewall is in no cluster.\n");
	run("cluster.get",
	    "[{'name':'edge','member':'a','role':'master','role-changes':2,"
	    "'members':[{'name':'a','id':1,'role':'master','priority':100,'faults':0,'table':'in-"
	    "step'}],"
	    "'paths':[{'own':'169.254.1.1','peer':'169.254.1.2','up':false}],"
	    "'watches':[{'name':'port/wan','state':'damped','held-for':4}],"
	    "'replication':{'connected':true,'trouble':null,'in-step':true,'lag-ms':3,'sent':9},"
	    "'configuration':{'connected':false,'in-sync':false,'trouble':'refused\\n'},"
	    "'last-change':{'role':'master','cause':'planned','description':'Asked.','time':'T'}}]",
	    words);
	assert_string_equal(output, "Cluster        edge\n"
				    "This member    a, master\n"
				    "Sessions       in step\n"
				    "Lag            3 ms\n"
				    "Records        9 sent, 0 received, 0 refused\n"
				    "Configuration  not connected: refused\\x0a\n"
				    "Role changes   2\n"
				    "Last change    to master at T (planned): Asked.\n\n"
				    "MEMBER  ID  ROLE    PRIORITY  FAULTS  TABLE\n"
				    "a        1  master       100       0  in-step\n\n"
				    "PATH FROM    TO           STATE\n"
				    "169.254.1.1  169.254.1.2  down\n\n"
				    "WATCHED   STATE\n"
				    "port/wan  damped for 4s\n");
	run("status.get", "[{'cluster':{'role':'master','paths':2,'paths-up':1,'faults':1}}]",
	    (char *[]){"status", NULL});
	assert_non_null(strstr(output, "master, no standby in step, 1 of 2 paths up, 1 fault\n"));
}

static void verifying_fails_on_any_difference(void **state)
{
	char *words[] = {"cluster", "verify", NULL};

	(void)state;
	assert_int_equal(
		run("cluster.verify", "[{'compared':1,'different':0,'differences':[]}]", words),
		TP_EXIT_SUCCESS);
	assert_string_equal(output, "1 session compared, 0 different.\n");
	assert_int_equal(run("cluster.verify",
			     "[{'compared':9,'different':3,'differences':[{'kind':'missing','"
			     "protocol':'tcp',"
			     "'source':'10.0.0.5','source-port':4000,'destination':'192.0.2.7','"
			     "destination-port':80}]}]",
			     words),
			 TP_EXIT_FAILURE);
	assert_string_equal(output, "DIFFERENCE  PROTO  SESSION\n"
				    "missing     tcp    10.0.0.5:4000 > 192.0.2.7:80\n"
				    "and 2 more\n9 sessions compared, 3 different.\n");
}

/* The context holds the answers, whatever the method. The last is repeated. */
static void answer_in_turn(struct tp_rpc_call *call, json_t *params, void *answers)
{
	(void)params;
	tp_rpc_reply(call, json_incref(json_array_get(answers, 0)));
	if (json_array_size(answers) > 1)
		json_array_remove(answers, 0);
}

static void a_restart_waits_for_a_new_data_plane_with_its_sessions(void **state)
{
#define DATAPLANE(state, pid) "{'dataplane':{'state':'" state "','pid':" pid "},"
#define MEMBER(in_step, sessions) \
	"'cluster':{'role':'standby','in-step':" in_step "},'sessions':{'active':" sessions "}}"
	static const struct tp_rpc_method methods[] = {
		{"status.get", "", answer_in_turn}, {"dataplane.restart", "", answer_in_turn}, {0}};
	char *words[] = {"restart", NULL};

	(void)state;
	assert_int_equal(
		run_with(methods,
			 "[" DATAPLANE("forwarding", "7") MEMBER("true", "5") ",{}," DATAPLANE(
				 "forwarding", "7") MEMBER("true", "5") "," DATAPLANE("starting",
										      "8")
				 MEMBER("true", "0") "," DATAPLANE("forwarding", "8") MEMBER(
					 "false", "0") "," DATAPLANE("forwarding", "8")
					 MEMBER("false", "2") "," DATAPLANE("forwarding", "8")
						 MEMBER("true", "6") "]",
			 words),
		TP_EXIT_SUCCESS);
	assert_string_equal(output,
			    "The data plane has restarted as the standby, with 6 sessions.\n");
	assert_int_equal(run("status.get", "[{}]", words), TP_EXIT_FAILURE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(json_sessions_join_all_pages),
		FIXTURE_TEST(the_session_table_is_aligned_and_escaped),
		FIXTURE_TEST(sessions_name_their_application_and_what_holds_them),
		FIXTURE_TEST(rules_come_with_the_reasons_for_those_refused),
		FIXTURE_TEST(inspection_is_taken_from_the_status),
		FIXTURE_TEST(drops_list_only_what_happened),
		FIXTURE_TEST(the_cluster_is_shown_with_its_troubles),
		FIXTURE_TEST(verifying_fails_on_any_difference),
		FIXTURE_TEST(a_restart_waits_for_a_new_data_plane_with_its_sessions),
		FIXTURE_TEST(status_gives_the_express_share_of_forwarded_packets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
