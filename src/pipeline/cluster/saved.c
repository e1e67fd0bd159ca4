/* The file: this line, the time of saving in milliseconds since 1970 in eight bytes, and records.
 */
#include "pipeline/cluster/saved.h"

#include "base/heap.h"
#include "config/state_file.h"
#include "pipeline/cluster/adopt.h"
#include "pipeline/cluster/export.h"
#include "pipeline/cluster/member.h"
#include "pipeline/gateway/arrival.h"
#include "pipeline/lifecycle.h"

#include <stdlib.h>
#include <unistd.h>

static const char file_magic[] = "turnpike sessions 1\n";

struct saving {
	const struct tp_pipeline *pipeline;
	uint64_t now_ms;
};

static struct tp_state_file file_in(const char *state_dir)
{
	return (struct tp_state_file){state_dir, ".", "sessions.saved", .is_private = true};
}

static uint64_t unix_ms(const struct tp_pipeline *pipeline, uint64_t now_ms)
{
	return now_ms + (uint64_t)tp_load(pipeline->unix_offset_ms);
}

static void write_record(FILE *stream, struct tp_record *record, enum tp_record_kind kind)
{
	uint8_t bytes[TP_LARGEST_RECORD];

	record->kind = kind;
	fwrite(bytes, tp_record_write(record, bytes), 1, stream);
}

static bool write_all(FILE *stream, const void *contents)
{
	const struct saving *saving = contents;
	const struct tp_pipeline *pipeline = saving->pipeline;
	const struct tp_gateway_state *gateways = pipeline->inspection.gateways;
	uint64_t saved_ms = unix_ms(pipeline, saving->now_ms);
	struct tp_expectation unused;
	struct tp_record record;

	fputs(file_magic, stream);
	fwrite(&saved_ms, sizeof(saved_ms), 1, stream);
	for (tp_session_id id = 1; id <= pipeline->table.capacity; id++)
		if (tp_export_session(pipeline, id, saving->now_ms, &record))
			write_record(stream, &record, TP_RECORD_LISTED);
	for (tp_expectation_id id = 0; gateways && tp_expectations_next(gateways->expectations, &id,
									saving->now_ms, &unused);)
		if (tp_export_expectation(pipeline, id, saving->now_ms, &record))
			write_record(stream, &record, TP_RECORD_EXPECTED);
	return !ferror(stream);
}

bool tp_sessions_save(const struct tp_pipeline *pipeline, const char *state_dir, uint64_t now_ms,
		      struct tp_error *error)
{
	return tp_state_file_replace(file_in(state_dir), write_all,
				     &(struct saving){pipeline, now_ms}, error);
}

/* The pause counts as idle time, so an old file brings back nothing that would have timed out. */
static void restore_record(struct tp_pipeline *pipeline, struct tp_record *record,
			   uint64_t pause_ms, struct tp_restored *restored)
{
	struct tp_slow *core = pipeline->slow[record->slot % pipeline->slow_count];

	if (record->kind == TP_RECORD_EXPECTED && record->expectation.left_ms > pause_ms) {
		record->expectation.left_ms -= pause_ms;
		tp_adopt_expectation(core, &record->expectation);
	}
	if (!tp_record_has_replica(record))
		return;
	record->replica.age_ms += pause_ms;
	record->replica.idle_ms += pause_ms;

	tp_session_id id = tp_adopt(core, record);

	if (id == 0)
		restored->refused++;
	else if (tp_keeper_check_timer(&core->keeper, id, &pipeline->snapshot->config->flow,
				       core->role.now_ms))
		tp_session_end(core, id, TP_END_TIMEOUT);
	else
		restored->sessions++;
}

static bool restore_records(struct tp_pipeline *pipeline, FILE *stream, uint64_t pause_ms,
			    struct tp_restored *restored)
{
	uint8_t *room = tp_allocate(sizeof(uint16_t) + UINT16_MAX, 1);
	struct tp_record record;
	bool is_whole = true;

	for (size_t size; is_whole && (size = fread(room, 1, sizeof(uint16_t), stream)) > 0;) {
		struct tp_bytes bytes = {room,
					 size + fread(room + size, 1, tp_get16(room), stream)};

		is_whole = tp_record_read(&bytes, &record);
		if (is_whole)
			restore_record(pipeline, &record, pause_ms, restored);
	}
	free(room);
	return is_whole;
}

static bool read_all(struct tp_pipeline *pipeline, FILE *stream, struct tp_state_file file,
		     uint64_t now_ms, struct tp_restored *restored, struct tp_error *error)
{
	char magic[sizeof(file_magic) - 1];
	uint64_t saved_ms;

	if (fread(magic, sizeof(magic), 1, stream) != 1 ||
	    memcmp(magic, file_magic, sizeof(magic)) != 0 ||
	    fread(&saved_ms, sizeof(saved_ms), 1, stream) != 1)
		return tp_state_file_fail(file, "is not in a format that this release reads",
					  error);
	if (!tp_cluster_allow_adoption(pipeline))
		return tp_state_file_fail(file, "needs more memory than there is", error);
	for (unsigned i = 0; i < pipeline->slow_count; i++)
		tp_slow_turn(pipeline->slow[i], now_ms, false);
	return restore_records(pipeline, stream,
			       RTE_MAX(unix_ms(pipeline, now_ms), saved_ms) - saved_ms, restored) ||
	       tp_state_file_fail(file, "is damaged", error);
}

bool tp_sessions_restore(struct tp_pipeline *pipeline, const char *state_dir, uint64_t now_ms,
			 struct tp_restored *restored, struct tp_error *error)
{
	struct tp_state_file file = file_in(state_dir);
	char *path = tp_format("%s/%s", state_dir, file.name);
	FILE *stream = NULL;
	bool is_read = tp_state_file_open(file, &stream, error);

	*restored = (struct tp_restored){0};
	unlink(path);
	free(path);
	if (stream) {
		is_read = read_all(pipeline, stream, file, now_ms, restored, error);
		fclose(stream);
	}
	return is_read;
}
