/* What the compiler cannot know about the packet paths. */
#pragma once

/* A loop over packets, or a long step of one: all that it calls is inlined, from any file. With
 * TP_FOR_EACH_PROCESSOR it is also compiled for AVX2, and the loader picks the copy that runs. */
#if defined(TP_FOR_EACH_PROCESSOR) && !defined(__clang__)
#define TP_INLINE_CALLEES __attribute__((flatten, hot, target_clones("default", "arch=x86-64-v3")))
#else
#define TP_INLINE_CALLEES __attribute__((flatten, hot, noinline))
#endif

/* Few packets come here, so it stays out of those. */
#define TP_RARE __attribute__((noinline))

/* A constant that is cheaper to multiply by than the shifts into which the compiler would turn it.
 */
#define TP_OPAQUE(constant) \
	__extension__({ \
		__typeof__(constant) opaque = (constant); \
		__asm__("" : "+r"(opaque)); \
		opaque; \
	})
