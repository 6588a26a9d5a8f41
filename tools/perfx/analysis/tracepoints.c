// SPDX-License-Identifier: GPL-2.0
#include "analysis/tracepoints.h"

#include <errno.h>
#include <event-parse.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACING_MAGIC "\x17\x08\x44tracing"
/* libtraceevent follows 16-bit offsets and lengths unchecked, so samples get this much padding. */
#define PADDED_SIZE ((size_t)256 << 10)

struct format {
	uint64_t id;
	uint64_t offset;
	const char *system;
	char *text;
	bool parsed;
	struct tep_event *event;
};

struct tracepoints {
	GBytes *data;
	GHashTable *formats;
	struct tep_handle *tep;
	struct address_space *kernel;
	struct trace_seq text;
	/* A zeroed buffer, which holds a sample's data at its start while that is printed. */
	uint8_t *padded;
};

static void free_format(void *data)
{
	struct format *format = data;

	g_free(format->text);
	g_free(format);
}

/* The caller frees it. */
static char *read_text(struct cursor *cursor, uint64_t size)
{
	const char *text = cursor_take(cursor, size);

	return text ? g_strndup(text, size) : g_strdup("");
}

/* Formats are parsed only when they are needed; here their IDs are enough. */
static void read_formats(struct tracepoints *tracepoints, struct cursor *cursor, const char *system)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->fault; count--) {
		uint64_t offset = cursor_offset(cursor);
		g_autofree char *text = read_text(cursor, cursor_u64(cursor));
		const char *id = strstr(text, "\nID:");
		struct format *format;

		if (!id)
			continue;
		format = g_new0(struct format, 1);
		format->id = g_ascii_strtoull(id + strlen("\nID:"), NULL, 10);
		format->offset = offset;
		format->system = system;
		format->text = g_steal_pointer(&text);
		g_hash_table_add(tracepoints->formats, format);
	}
}

/* Lines of 0xADDRESS : "STRING", for fields that point to constants. */
static void add_strings(struct tracepoints *tracepoints, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		uint64_t address = g_ascii_strtoull(line, &line, 16);

		/* libtraceevent reads the last three characters, however short the string is. */
		if (g_str_has_prefix(line, " : \"") && strlen(line) >= strlen(" : \"ab\""))
			tep_register_print_string(tracepoints->tep, line + strlen(" : "), address);
	}
}

static void read_tracing_data(struct tracepoints *tracepoints, struct cursor *cursor)
{
	const char *magic = cursor_take(cursor, strlen(TRACING_MAGIC));
	g_autofree char *printk_formats = NULL;

	if (magic && memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		cursor_reject(cursor, "its magic is wrong");
	cursor_string(cursor); /* version */
	cursor_u8(cursor);     /* byte order */
	tep_set_long_size(tracepoints->tep, cursor_u8(cursor) == 4 ? 4 : 8);
	cursor_u32(cursor); /* page size */
	/* The layouts of ftrace's own ring: header_page and header_event. */
	for (int i = 0; i < 2; i++) {
		cursor_string(cursor);
		cursor_take(cursor, cursor_u64(cursor));
	}
	read_formats(tracepoints, cursor, "ftrace");
	for (uint32_t count = cursor_u32(cursor); count && !cursor->fault; count--)
		read_formats(tracepoints, cursor, cursor_string(cursor));
	cursor_take(cursor, cursor_u32(cursor)); /* kallsyms */
	printk_formats = read_text(cursor, cursor_u32(cursor));
	add_strings(tracepoints, printk_formats);
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct tracepoints *tracepoints = context;
	struct location location = address_space_locate(tracepoints->kernel, *address);

	*module = NULL;
	*address -= location.symbol_offset;
	return location.symbol->known ? (char *)location.symbol->name : NULL;
}

struct tracepoints *tracepoints_new(GBytes *data, uint64_t offset, struct address_space *kernel,
				    GError **error)
{
	struct tracepoints *tracepoints = g_new0(struct tracepoints, 1);
	enum tep_endian order = tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;
	struct cursor cursor = cursor_over(g_bytes_get_data(data, NULL), g_bytes_get_size(data),
					   offset, "tracing data");

	tracepoints->data = g_bytes_ref(data);
	tracepoints->formats =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, free_format, NULL);
	tracepoints->kernel = kernel;
	tracepoints->padded = g_malloc0(PADDED_SIZE);
	trace_seq_init(&tracepoints->text);
	tracepoints->tep = tep_alloc();
	if (!tracepoints->tep)
		g_error("out of memory");
	tep_set_file_bigendian(tracepoints->tep, order);
	tep_set_local_bigendian(tracepoints->tep, order);
	tep_set_function_resolver(tracepoints->tep, resolve_function, tracepoints);
	read_tracing_data(tracepoints, &cursor);
	cursor_check(&cursor, error);
	return tracepoints;
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	tep_reset_function_resolver(tracepoints->tep);
	tep_free(tracepoints->tep);
	trace_seq_destroy(&tracepoints->text);
	g_hash_table_unref(tracepoints->formats);
	g_bytes_unref(tracepoints->data);
	g_free(tracepoints->padded);
	g_free(tracepoints);
}

char *tracepoints_name(struct tracepoints *tracepoints, uint64_t id)
{
	const struct format *format = g_hash_table_lookup(tracepoints->formats, &id);
	const char *name;

	if (!format || !g_str_has_prefix(format->text, "name: "))
		return NULL;
	name = format->text + strlen("name: ");
	return g_strdup_printf("%s:%.*s", format->system, (int)strcspn(name, "\n"), name);
}

static bool fields_fit(const struct tep_format_field *field, uint32_t size)
{
	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    (int64_t)field->offset + field->size > size)
			return false;
	}
	return true;
}

/* If libtraceevent cannot parse a print format, it fails, but can still list the fields. */
static void parse_format(struct tracepoints *tracepoints, struct format *format)
{
	tep_parse_format(tracepoints->tep, &format->event, format->text, strlen(format->text),
			 format->system);
}

static void print_sample(struct tracepoints *tracepoints, struct tep_event *event,
			 const struct sample *sample, GString *out)
{
	struct trace_seq *text = &tracepoints->text;
	struct tep_record record = {
		.cpu = sample->cpu,
		.size = (int)sample->raw_size,
		.data = tracepoints->padded,
	};

	if (!fields_fit(event->format.common_fields, sample->raw_size) ||
	    !fields_fit(event->format.fields, sample->raw_size)) {
		g_string_append(out, "[the data is shorter than its format]");
		return;
	}
	memcpy(record.data, sample->raw, sample->raw_size);
	trace_seq_reset(text);
	/* libtraceevent picks the format by the type in the data, which must be the checked one. */
	if (event->flags & TEP_EVENT_FL_FAILED ||
	    tep_find_event_by_record(tracepoints->tep, &record) != event)
		tep_print_fields(text, record.data, record.size, event);
	else
		tep_print_event(tracepoints->tep, text, &record, "%s", TEP_PRINT_INFO);
	g_string_append_len(out, text->buffer, text->len);
	memset(record.data, 0, sample->raw_size);
}

G_NORETURN static void print_in_child(struct tracepoints *tracepoints, struct format *format,
				      const struct sample *sample)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };

	for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
		signal(faults[i], SIG_DFL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	setrlimit(RLIMIT_CPU, &(struct rlimit){ 1, 1 });
	close(STDERR_FILENO);
	tep_reset_function_resolver(tracepoints->tep);
	parse_format(tracepoints, format);
	if (format->event)
		print_sample(tracepoints, format->event, sample, g_string_new(NULL));
	_exit(!format->event);
}

/* A damaged format can crash or hang libtraceevent, so a child process tries each one first. */
static bool child_survives_format(struct tracepoints *tracepoints, struct format *format,
				  const struct sample *sample, GError **error)
{
	pid_t child = fork();
	int status = 0;

	if (child < 0)
		return fail_errno(error, "cannot start a process to check a tracepoint's format");
	if (!child)
		print_in_child(tracepoints, format, sample);
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return !status || fail_damaged(error, "tracepoint format", format->offset,
				       "libtraceevent cannot use it");
}

void tracepoints_append(struct tracepoints *tracepoints, uint64_t id, const struct sample *sample,
			GString *out, GError **error)
{
	struct format *format = g_hash_table_lookup(tracepoints->formats, &id);

	if (format && !format->parsed) {
		format->parsed = true;
		if (child_survives_format(tracepoints, format, sample, error))
			parse_format(tracepoints, format);
	}
	if (format && format->event)
		print_sample(tracepoints, format->event, sample, out);
	else
		g_string_append(out, TRACE_FORMAT_MISSING);
}
