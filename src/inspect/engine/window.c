/* A window on a long text. It slides only when it is full, so where it stands depends on the text
 * alone, not on the pieces that it came in. */
#include "inspect/engine/trial.h"

#include <string.h>
#include <sys/param.h>

bool tp_window_fill(struct tp_window *window, struct tp_budget *budget, size_t size,
		    struct tp_bytes *bytes)
{
	struct tp_bytes fitting = tp_bytes_first(*bytes, size - window->text.size);

	window->has_begun = true;
	*bytes = tp_bytes_after(*bytes, fitting.size);
	return tp_buffer_append(&window->text, budget, fitting);
}

void tp_window_sieve(struct tp_window *window, const struct tp_sieve *sieve,
		     const struct tp_catch *catch)
{
	size_t straddling = MIN(window->sieved, TP_LONGEST_LITERAL - 1);

	if (window->sieved == window->text.size)
		return;
	tp_sieve_part(sieve,
		      tp_bytes_after(tp_buffer_bytes(&window->text), window->sieved - straddling),
		      catch);
	window->sieved = window->text.size;
}

void tp_window_slide(struct tp_window *window, size_t kept)
{
	size_t gone = window->text.size - kept;

	memmove(window->text.data, window->text.data + gone, kept);
	window->origin += gone;
	window->sieved = window->text.size = (uint32_t)kept;
}

struct tp_text tp_window_text(const struct tp_window *window, uint64_t start, uint64_t from,
			      bool is_open)
{
	uint64_t first = MAX(MAX(start, from), window->origin);

	return (struct tp_text){
		tp_bytes_after(tp_buffer_bytes(&window->text), first - window->origin),
		first - start,
		is_open,
	};
}

void tp_window_clear(struct tp_window *window, struct tp_budget *budget)
{
	tp_buffer_clear(&window->text, budget);
	*window = (struct tp_window){0};
}
