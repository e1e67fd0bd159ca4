#include "cli/doctor/doctor.h"

#include "base/heap.h"
#include "cli/doctor/topology.h"
#include "config/load.h"
#include "config/store.h"

/* In the order in which their findings are best mended. */
static const struct {
	const char *name;
	tp_check *run;
} checks[] = {
	{"cards", tp_check_cards},
	{"pcie", tp_check_pcie},
	{"iommu", tp_check_iommu},
	{"driver", tp_check_driver},
	{"ddp", tp_check_ddp},
	{"numa", tp_check_numa},
	{"hugepages", tp_check_hugepages},
	{"isolation", tp_check_isolation},
	{"governor", tp_check_governor},
};

/* The first member stands in for a host that is none, so that the other checks still help. */
static const char *member_of(struct tp_exam *exam, const struct tp_cluster_config *cluster,
			     const char *folder)
{
	const struct tp_member_config *member;
	struct tp_error error;

	if (tp_cluster_recognise(cluster, folder, &member, &error)) {
		tp_find(exam, TP_FINE, "This host is member %s of cluster %s.", member->name,
			cluster->name);
		return member->name;
	}
	tp_find(exam, TP_ERROR, "Checking for member %s: %s.", cluster->members->name, error.text);
	return cluster->members->name;
}

/* This host's view. Takes `document`. */
static struct tp_config *config_of(struct tp_exam *exam, json_t *document, const char *folder)
{
	struct tp_problems problems = {0};
	struct tp_config *outline = tp_config_membership(document, &problems);
	const char *member = outline && outline->cluster.name
				     ? member_of(exam, &outline->cluster, folder)
				     : NULL;
	struct tp_config *config = tp_config_for_member(document, member, &problems);

	tp_config_free(outline);
	tp_problems_clear(&problems);
	json_decref(document);
	return config;
}

/* The newest revision, or failing that the defaults. */
static struct tp_config *recall_config(struct tp_exam *exam, const char *folder)
{
	struct tp_error error;
	unsigned revision;
	json_t *document = tp_store_newest(folder, &revision, &error);
	struct tp_config *config = document ? config_of(exam, document, folder) : NULL;

	exam->is_configured = document != NULL;
	if (config) {
		tp_find(exam, TP_FINE, "Checking for revision %u in %s.", revision,
			exam->state_dir);
		return config;
	}
	if (document) {
		tp_find(exam, TP_ERROR, "Revision %u in %s is not valid.", revision,
			exam->state_dir);
		tp_advise(exam, "Commit a file that `turnpike check` accepts.");
	} else {
		tp_find(exam, TP_NOTE, "Checking for the defaults and any supported card: %s.",
			error.text);
	}
	return config_of(exam, json_pack("{si}", "version", 1), folder);
}

static void add_pollers(struct tp_exam *exam, const struct tp_cpu_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (CPU_ISSET(list->cpus[i], &exam->online))
			CPU_SET(list->cpus[i], &exam->pollers);
}

json_t *tp_examine(const struct tp_patient *patient, struct tp_error *error)
{
	struct tp_machine *machine = tp_machine_open(patient->root ? patient->root : "/", error);

	if (!machine)
		return NULL;

	struct tp_exam exam = {
		.machine = machine,
		.is_configured = patient->config != NULL,
		.config_file = patient->config_file,
		.state_dir = patient->state_dir,
		.online = tp_machine_cpus(machine, TP_CPUS "/online"),
		.check = "config",
		.findings = json_array(),
	};
	const char *folder = patient->root
				     ? tp_phrase(&exam, "%s/%s", patient->root, exam.state_dir)
				     : exam.state_dir;
	struct tp_config *config = patient->config
					   ? config_of(&exam, json_incref(patient->config), folder)
					   : recall_config(&exam, folder);

	exam.config = config;
	add_pollers(&exam, &exam.config->dataplane.express_cpus);
	add_pollers(&exam, &exam.config->dataplane.slow_cpus);
	for (size_t i = 0; i < TP_COUNT(checks); i++) {
		exam.check = checks[i].name;
		checks[i].run(&exam);
	}
	tp_config_free(config);
	tp_machine_close(machine);
	return json_pack("{si si so}", "errors", (int)exam.counts[TP_ERROR], "warnings",
			 (int)exam.counts[TP_WARNING], "findings", exam.findings);
}
