/* Reads lines from a terminal through libedit, with history and completion. */
#pragma once

struct tp_prompt;

/* Borrows `state_dir`, where completion asks. */
struct tp_prompt *tp_prompt_create(const char *state_dir);
void tp_prompt_destroy(struct tp_prompt *prompt);

/* The line is valid until the next call. It is empty after an interrupt, and NULL at the end. */
const char *tp_prompt_read(struct tp_prompt *prompt);
