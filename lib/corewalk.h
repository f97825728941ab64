/* libcorewalk: what died, where, with what values and why, from a Linux core dump.
 *
 *     corewalk *analysis = corewalk_create();
 *     if (corewalk_open(analysis, "core"))
 *         puts(corewalk_crash_text(analysis, "summary"));
 *     corewalk_destroy(analysis);
 *
 * Everything that an analysis returns is its own, and stays valid until it is destroyed. One thread
 * at a time may use it. Later releases only add to this interface.
 *
 * Every function takes NULL for the analysis, thread, frame or variable, and then returns NULL,
 * false or 0. So calls can be chained, and checked once.
 *
 * The _text functions take the name of a field in the JSON report, and return NULL where the report
 * leaves it out. Their results hold bytes from the core: escape them before showing them.
 */
#ifndef COREWALK_H
#define COREWALK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct corewalk corewalk;
typedef struct corewalk_thread corewalk_thread;
typedef struct corewalk_frame corewalk_frame;
typedef struct corewalk_variable corewalk_variable;

/* NULL when out of memory. */
corewalk *corewalk_create(void);
void corewalk_destroy(corewalk *analysis);

/* Why the last failing call failed, in one line that a later failure overwrites. NULL if none has
 * failed since an option was last set, a core opened or a report written. "out of memory" for a
 * NULL analysis. */
const char *corewalk_error(const corewalk *analysis);

/* Options are named as on the command line, without the dashes. The value is copied.
 *
 * Before opening: exe, sysroot, debug-dir (repeats), cache-dir, no-cache, debuginfod-urls,
 *                 ignore-frames (repeats), source-map (repeats), perf-map, redact.
 * At any time:    format, locals, no-fold, no-source, registers, color,
 *                 max-depth, max-elements, max-string.
 *
 * Two are the library's own: the flag color puts terminal colours into text, and debuginfod-urls
 * takes servers separated by spaces. Each request to them runs in a forked child, which ends
 * before the call returns and so raises SIGCHLD. The environment's other DEBUGINFOD_ variables are
 * read, and none is changed.
 *
 * A flag takes NULL. Unless asked to, the library uses no cache and no debuginfod server. */
bool corewalk_set_option(corewalk *analysis, const char *name, const char *value);

/* Called now and then during a slow task, and with a NULL `task` after it. `total` may be 0. It
 * must not use the analysis, and can be changed or set to NULL at any other time. */
typedef void corewalk_progress(void *context, const char *task, uint64_t done, uint64_t total);
void corewalk_set_progress(corewalk *analysis, corewalk_progress *progress, void *context);

/* Before opening: has corewalk_open tell of every candidate for every frame, and why it was taken
 * or rejected, as --trace-unwind does. A line is printable and has no newline; its wording may
 * change. The function must not use the analysis. */
typedef void corewalk_trace(void *context, const char *line);
void corewalk_trace_unwind(corewalk *analysis, corewalk_trace *trace, void *context);

/* Analyzes a core, which may be compressed; "-" is standard input. An analysis holds one core,
 * but after a failure it can be given another. */
bool corewalk_open(corewalk *analysis, const char *path);

/* Writes the report that the corewalk program would, and flushes the stream. */
bool corewalk_write_report(corewalk *analysis, FILE *stream);
/* Likewise what `corewalk heap` would: in JSON if that is the format, and else in text. */
bool corewalk_write_heap(corewalk *analysis, FILE *stream);

/* Fields: signal, code, cause, summary, message, signature, errno, and previous_signatures for the
 * signature of version 1; heap.finding, heap.pointer, heap.spill.description, and
 * heap.block.address, .size, .state and .type; title, instruction.address and .text; culprit.kind,
 * .expression, .function, .frame, .value, .register, .member, .looks_like, .text and .poison; and
 * culprit.origin.expression, .function and .frame. */
const char *corewalk_crash_text(const corewalk *analysis, const char *field);
/* What points into the heap block. Fields: expression, address, function, tid, block. Each has an
 * expression or a block, and both are NULL after the last. */
const char *corewalk_referrer_text(const corewalk *analysis, size_t index, const char *field);
/* Fields: code, message. NULL after the last warning. */
const char *corewalk_warning_text(const corewalk *analysis, size_t index, const char *field);

/* The _at functions return NULL after the last item, or when corewalk_error tells of a failure. */

/* The crashed thread is the first. Fields: name, holds_gil, stop_reason, waits_for.kind,
 * waits_for.address, waits_for.name, waits_for.held_by. */
corewalk_thread *corewalk_thread_at(corewalk *analysis, size_t index);
int32_t corewalk_thread_id(const corewalk_thread *thread);
const char *corewalk_thread_text(const corewalk_thread *thread, const char *field);

/* A Go program's goroutines by id, each of which serves as a thread. corewalk_thread_id gives the
 * thread that is running it, or 0. Fields: id, state, wait_reason, stop_reason. */
corewalk_thread *corewalk_goroutine_at(corewalk *analysis, size_t index);

/* Innermost first, inlined functions included, and never folded. The line is 0 if unknown.
 * Fields: kind, role, trust, language, module, function, qualified_name, linkage_name, file. */
corewalk_frame *corewalk_frame_at(corewalk_thread *thread, size_t index);
/* The frame that the report leads with: the blamed one or, in a hang, that of a lock's holder. */
corewalk_frame *corewalk_blamed_frame(corewalk *analysis);
uint64_t corewalk_frame_pc(const corewalk_frame *frame);
uint32_t corewalk_frame_line(const corewalk_frame *frame);
const char *corewalk_frame_text(const corewalk_frame *frame, const char *field);

/* A frame's arguments and locals, and a variable's members or elements.
 * Fields: name, role, type, status, value, text (up to its first NUL), symbol, dynamic_type, and
 * truncated, bad_pointer, freed and redacted, which are "true" or NULL. */
const corewalk_variable *corewalk_variable_at(corewalk_frame *frame, size_t index);
const corewalk_variable *corewalk_child_at(const corewalk_variable *variable, size_t index);
const char *corewalk_variable_text(const corewalk_variable *variable, const char *field);
/* What an argument whose value is lost was when its function was called; or NULL. */
const corewalk_variable *corewalk_entry_value(const corewalk_variable *variable);

/* The value of a C expression in a frame, as `corewalk print` gives it. NULL if it has none, and
 * then corewalk_error starts with the place, counted in bytes from 1: "column 7: ...". */
const corewalk_variable *corewalk_evaluate(corewalk_frame *frame, const char *expression);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
