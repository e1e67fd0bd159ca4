/* One of a fixed set of words. A list of them ends with a zeroed entry. */
#pragma once

struct tp_choice {
	const char *word;
	unsigned value; /* What the model holds for the word. */
};
