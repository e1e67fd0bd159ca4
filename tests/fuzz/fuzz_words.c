/* An input's first line is a command as the shell takes it. The lines after `doctor` are the files
 * of the host that it examines.
 *
 * The linker puts this file between the commands and the world: a call reaches no socket, but is
 * held to turnpiked's table of methods, and completion finds no files. */
#include "base/heap.h"
#include "base/number.h"
#include "base/sysfs_text.h"
#include "cli/arguments.h"
#include "cli/doctor/doctor.h"
#include "cli/shell/complete.h"
#include "cli/text.h"
#include "control/methods.h"
#include "fuzz/input.h"
#include "ipc/rpc_client.h"

#include <glob.h>
#include <histedit.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define CPUS "sys/devices/system/cpu/"
#define NODES "sys/devices/system/node/"
#define CARD "sys/bus/pci/devices/0000:3b:00.0/"

static const char *const host_files[] = {
	CPUS "online",
	CPUS "isolated",
	CPUS "cpu1/topology/thread_siblings_list",
	CPUS "cpu1/cpufreq/scaling_governor",
	NODES "online",
	NODES "node0/cpulist",
	NODES "node0/hugepages/hugepages-2048kB/nr_hugepages",
	NODES "node0/hugepages/hugepages-2048kB/free_hugepages",
	CARD "class",
	CARD "vendor",
	CARD "device",
	CARD "numa_node",
	CARD "current_link_width",
	CARD "current_link_speed",
	CARD "max_link_width",
	CARD "net/eth0/operstate",
	"proc/meminfo",
	"proc/cmdline",
	"proc/cpuinfo",
	"proc/net/route",
	"proc/net/if_inet6",
	"state/revisions/000001.json",
};

/* Those that parse their operands, and do nothing but call turnpiked. */
static const char *const harmless_commands[] = {
	"block", "clear sessions", "delete", "explain",  "feed add", "feed remove",
	"help",  "insert",         "move",   "rollback", "set",      "unblock",
};

int __wrap_glob(const char *pattern, int flags, void *on_error, glob_t *found);
struct tp_rpc_answer __wrap_tp_rpc_wait_for_answer(struct tp_rpc_peer peer,
						   struct tp_rpc_request request);

int __wrap_glob(UNUSED const char *pattern, UNUSED int flags, UNUSED void *on_error,
		UNUSED glob_t *found)
{
	return GLOB_NOMATCH;
}

/* A number may be out of range, which is for turnpiked to say. No name may be wrong or missing. */
struct tp_rpc_answer __wrap_tp_rpc_wait_for_answer(UNUSED struct tp_rpc_peer peer,
						   struct tp_rpc_request request)
{
	const struct tp_method *method = tp_methods;
	struct tp_error error;

	while (strcmp(method->name, request.method) != 0)
		assert_non_null((++method)->name);
	if (!tp_parameters_check(method->parameters, request.params, &error))
		assert_non_null(strstr(error.text, "must be a whole number"));
	if (strcmp(request.method, "config.get") != 0)
		return (struct tp_rpc_answer){.code = TP_RPC_UNAVAILABLE};
	return (struct tp_rpc_answer){
		.result = json_pack("{s{s{si} si}}", "config", "part", "key", 1, "line\nend", 2)};
}

static bool has_controls(const char *text)
{
	for (; *text; text++)
		if ((unsigned char)*text < ' ' || *text == 0x7f)
			return true;
	return false;
}

/* What a parser takes, it reads back from its own spelling. */
static void check_literal(const char *word)
{
	struct tp_prefix prefix, again;
	struct tp_pci_name name, same;
	struct tp_mac mac;
	uint32_t number;
	char digits[16], *escaped = tp_escape_controls(word);

	if (tp_prefix_parse(word, &prefix)) {
		assert_true(tp_prefix_parse(tp_prefix_text(prefix).text, &again));
		assert_true(tp_address_equal(prefix.address, again.address));
		assert_int_equal(prefix.length, again.length);
		assert_true(tp_prefix_contains(prefix, prefix.address));
	}
	if (tp_mac_parse(word, &mac))
		assert_int_equal(strcasecmp(tp_mac_text(mac).text, word), 0);
	if (tp_number_parse(word, strlen(word), UINT32_MAX, &number)) {
		snprintf(digits, sizeof(digits), "%u", number);
		assert_string_equal(digits, word);
	}
	if (tp_pci_name_of(word, &name)) {
		assert_true(tp_pci_name_of(name.text, &same));
		assert_string_equal(name.text, same.text);
	}
	tp_cpu_set_parse(word);
	assert_false(has_controls(escaped));
	free(escaped);
}

static void check_completion(const char *const *words, const char *last)
{
	json_t *candidates = tp_complete(words, scratch_folder()), *candidate;
	size_t index;

	json_array_foreach (candidates, index, candidate) {
		assert_int_equal(strncmp(json_string_value(candidate), last, strlen(last)), 0);
		assert_false(has_controls(json_string_value(candidate)));
	}
	json_decref(candidates);
}

static void examine_host(struct input files)
{
	struct tp_error error;
	const json_t *finding;
	size_t index, errors = 0;

	for (size_t i = 0; i < TP_COUNT(host_files); i++)
		put_scratch_file(host_files[i], take_until(&files, '\n'));

	json_t *report = tp_examine(
		&(struct tp_patient){.root = scratch_folder(), .state_dir = "/state"}, &error);

	json_array_foreach (json_object_get(report, "findings"), index, finding) {
		const char *severity = json_string_value(json_object_get(finding, "severity"));

		assert_true(json_is_string(json_object_get(finding, "message")));
		errors += strcmp(severity, "error") == 0;
	}
	assert_int_equal(errors, json_integer_value(json_object_get(report, "errors")));
	json_decref(report);
}

static bool is_harmless(const struct tp_invocation *invocation)
{
	for (size_t i = 0; i < TP_COUNT(harmless_commands); i++)
		if (strcmp(invocation->command->name, harmless_commands[i]) == 0)
			return !tp_option_value(invocation, "--config");
	return false;
}

static void run(char *const *words, struct input rest)
{
	struct tp_invocation invocation = {0};
	struct tp_error error = {""};

	if (!tp_arguments_parse(words, &invocation, &error))
		assert_string_not_equal(error.text, "");
	else if (invocation.command->run == tp_command_doctor)
		examine_host(rest);
	else if (is_harmless(&invocation))
		invocation.command->run(&invocation);
}

void fuzz_start(void)
{
	scratch_folder();
}

void fuzz_one(struct input input)
{
	char *line = text_of(take_until(&input, '\n'));
	Tokenizer *tokenizer = tok_init(NULL);
	const char **words;
	int count;

	if (tok_str(tokenizer, line, &count, &words) == 0 && count > 0) {
		for (int i = 0; i < count; i++)
			check_literal(words[i]);
		check_completion(words, words[count - 1]);
		run((char *const *)words, input);
	}
	tok_end(tokenizer);
	free(line);
}
