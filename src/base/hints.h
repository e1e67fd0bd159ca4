/* What the compiler cannot know about the packet paths. */
#pragma once

/* A loop over packets, or a long step of one: all that it calls is inlined, from any file. */
#define TP_INLINE_CALLEES __attribute__((flatten, noinline, hot))
/* Few packets come here, so it stays out of those. */
#define TP_RARE __attribute__((noinline))
