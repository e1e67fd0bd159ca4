#include "inspect/protocol/http/requests.h"

#include "inspect/protocol/limits.h"

/* The path follows it. */
struct record {
	uint16_t method, path_size;
};

void tp_http_requests_add(struct tp_http_requests *requests, const struct tp_http_message *request)
{
	struct tp_reading *reading = request->draft.reading;
	struct tp_bytes path = tp_bytes_first(request->uri.path, TP_MAX_FILE_NAME_BYTES);
	struct record record = {request->method, (uint16_t)path.size};

	if (requests->count == TP_MAX_HTTP_UNANSWERED_REQUESTS ||
	    !tp_buffer_reserve(&requests->records, reading->budget, sizeof(record) + path.size)) {
		tp_reading_overflow(reading);
		return;
	}
	tp_reading_append(reading, &requests->records,
			  (struct tp_bytes){(const uint8_t *)&record, sizeof(record)});
	tp_reading_append(reading, &requests->records, path);
	requests->count++;
}

void tp_http_requests_answer(struct tp_http_requests *requests, struct tp_http_message *response)
{
	struct tp_buffer *records = &requests->records;
	struct record record;

	if (requests->count == 0)
		return;

	const uint8_t *oldest = records->data + requests->oldest;

	memcpy(&record, oldest, sizeof(record));
	response->method = record.method;
	response->uri.path = tp_draft_copy(
		&response->draft, (struct tp_bytes){oldest + sizeof(record), record.path_size});
	requests->oldest += sizeof(record) + record.path_size;
	if (--requests->count == 0) {
		tp_http_requests_clear(requests, response->draft.reading->budget);
	} else if (requests->oldest > records->size / 2) {
		records->size -= requests->oldest;
		memmove(records->data, records->data + requests->oldest, records->size);
		requests->oldest = 0;
	}
}

void tp_http_requests_clear(struct tp_http_requests *requests, struct tp_budget *budget)
{
	tp_buffer_clear(&requests->records, budget);
	*requests = (struct tp_http_requests){0};
}
