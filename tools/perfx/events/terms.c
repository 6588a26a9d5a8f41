// SPDX-License-Identifier: GPL-2.0
#include "events/terms.h"

#include <errno.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"
#include "events/generic.h"

#define TERMS_MAX 64

struct term {
	const char *key;
	/* The text after "=", or NULL for a bare word. */
	const char *value;
};

struct terms {
	char *text;
	unsigned int count;
	struct term term[TERMS_MAX];
};

static void terms_clear(struct terms *terms)
{
	g_free(terms->text);
}

static char *unquote(char *text)
{
	size_t length = strlen(g_strstrip(text));

	if (length < 2 || *text != '\'' || text[length - 1] != '\'')
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static bool terms_split(struct terms *terms, const char *text, GError **error)
{
	terms->text = g_strdup(text);
	for (char *start = terms->text, *next; start; start = next) {
		bool quoted = false;
		char *key;

		for (next = start; *next && (quoted || *next != ','); next++)
			quoted ^= *next == '\'';
		if (*next)
			*next++ = '\0';
		else
			next = NULL;
		key = g_strstrip(strsep(&start, "="));
		if (!*key && start)
			return fail(error, EINVAL, "a term has no name before its '='");
		if (!*key)
			continue;
		if (terms->count == TERMS_MAX)
			return fail(error, E2BIG, "there are more than %d terms", TERMS_MAX);
		terms->term[terms->count++] = (struct term){ key, start ? unquote(start) : NULL };
	}
	return true;
}

static bool term_number(const struct term *term, uint64_t *value, GError **error)
{
	*value = 1;
	if (!term->value || parse_count(term->value, value, error))
		return true;
	g_prefix_error(error, "%s: ", term->key);
	return false;
}

static bool set_name(struct event *event, const struct term *term, GError **error G_GNUC_UNUSED)
{
	g_free(event->name);
	event->name = g_strdup(term->value);
	event->name_given = true;
	return true;
}

static bool set_rate(struct event *event, const struct term *term, GError **error)
{
	uint64_t rate;

	if (!term_number(term, &rate, error))
		return false;
	if (!rate || rate > INT64_MAX)
		return fail(error, ERANGE, "%s must be above 0 and below 2^63", term->key);
	event->attr.sample_period = rate;
	event->attr.freq = !strcmp(term->key, "freq");
	return true;
}

static bool set_call_graph(struct event *event, const struct term *term, GError **error)
{
	static const char *const modes[] = { [CALL_GRAPH_NONE] = "no",
					     [CALL_GRAPH_FP] = "fp",
					     [CALL_GRAPH_DWARF] = "dwarf",
					     [CALL_GRAPH_LBR] = "lbr" };

	for (unsigned int mode = CALL_GRAPH_NONE; mode < G_N_ELEMENTS(modes); mode++) {
		if (!strcmp(term->value, modes[mode])) {
			event->call_graph = mode;
			return true;
		}
	}
	return fail(error, EINVAL, "call-graph is fp, dwarf, lbr or no, not '%s'", term->value);
}

static bool set_stack_size(struct event *event, const struct term *term, GError **error)
{
	/* The kernel takes multiples of 8 that fit a record's 16-bit size. */
	const uint64_t most = UINT16_MAX & ~7;
	uint64_t bytes;

	if (!parse_size(term->value, &bytes, error))
		return false;
	if (!bytes || bytes > UINT16_MAX + 1)
		return fail(error, ERANGE, "stack-size must be above 0 and at most 64K");
	event->stack_size = (uint32_t)MIN((bytes + 7) & ~UINT64_C(7), most);
	return true;
}

static bool set_max_stack(struct event *event, const struct term *term, GError **error)
{
	uint64_t frames;

	if (!term_number(term, &frames, error))
		return false;
	if (frames > UINT16_MAX)
		return fail(error, ERANGE, "max-stack must be at most %d", UINT16_MAX);
	event->attr.sample_max_stack = (uint16_t)frames;
	return true;
}

static bool set_inherit(struct event *event, const struct term *term, GError **error)
{
	uint64_t value;

	if (!term_number(term, &value, error))
		return false;
	event->attr.inherit = (value != 0) == !strcmp(term->key, "inherit");
	event->inherit_given = true;
	return true;
}

static bool set_config(struct event *event, const struct term *term, GError **error)
{
	uint64_t value;

	if (!term_number(term, &value, error))
		return false;
	*attr_config_field(&event->attr, term->key) = value;
	return true;
}

static const struct common_term {
	const char *key;
	bool needs_value;
	/* This is NULL for the terms of perf's that perfx lacks. */
	bool (*set)(struct event *event, const struct term *term, GError **error);
} common_terms[] = {
	{ "name", true, set_name },
	{ "period", true, set_rate },
	{ "freq", true, set_rate },
	{ "call-graph", true, set_call_graph },
	{ "stack-size", true, set_stack_size },
	{ "max-stack", true, set_max_stack },
	{ "inherit", false, set_inherit },
	{ "no-inherit", false, set_inherit },
	{ "config", true, set_config },
	{ "config1", true, set_config },
	{ "config2", true, set_config },
	{ .key = "config3" },
	{ .key = "time" },
	{ .key = "nr" },
	{ .key = "branch_type" },
	{ .key = "overwrite" },
	{ .key = "no-overwrite" },
	{ .key = "percore" },
	{ .key = "aux-output" },
	{ .key = "aux-sample-size" },
	{ .key = "metric-id" },
};

static bool apply_term(struct event *event, const struct pmu *pmu, const struct term *term,
		       GError **error)
{
	struct guess guess = { .typed = term->key };
	g_autofree char *hint = NULL;
	uint64_t value;

	for (size_t i = 0; i < G_N_ELEMENTS(common_terms); i++) {
		const struct common_term *common = &common_terms[i];

		if (common->set)
			guess_offer(&guess, common->key);
		if (strcmp(term->key, common->key) != 0)
			continue;
		if (!common->set)
			return fail(error, ENOTSUP, "perfx does not support perf's term '%s'",
				    term->key);
		if (common->needs_value && (!term->value || !*term->value))
			return fail(error, EINVAL, "the term %s needs a value", term->key);
		return common->set(event, term, error);
	}
	if (pmu)
		return term_number(term, &value, error) &&
		       pmu_set_term(pmu, term->key, value, &event->attr, error);
	hint = guess_hint(&guess, "");
	return fail(error, ENOENT, "this event takes no term '%s'%s", term->key, hint);
}

static bool has_term(const struct terms *terms, const char *key)
{
	for (unsigned int i = 0; i < terms->count; i++) {
		if (terms->term[i].key && !strcmp(terms->term[i].key, key))
			return true;
	}
	return false;
}

/* An alias leaves "term=?" for the user to fill in. */
static bool apply_alias(struct event *event, const struct pmu *pmu, const char *alias,
			const struct terms *given, GError **error)
{
	g_autofree char *text = pmu_alias_terms(pmu, alias);
	__attribute__((cleanup(terms_clear))) struct terms terms = { 0 };

	if (!text)
		return fail(error, EIO, "cannot read %s/events/%s", pmu->path, alias);
	if (!terms_split(&terms, text, error))
		return false;
	for (const struct term *term = terms.term; term < terms.term + terms.count; term++) {
		if (g_strcmp0(term->value, "?") != 0) {
			if (!apply_term(event, pmu, term, error))
				return false;
		} else if (!has_term(given, term->key)) {
			return fail(error, EINVAL, "%s needs a value for %s, as in %s/%s,%s=1/",
				    alias, term->key, pmu->name, alias, term->key);
		}
	}
	pmu_alias_unit(pmu, alias, event);
	return true;
}

/* cpu_atom/cycles/, cpu/L1-dcache-loads/ or cpu/r1a8/. */
static bool apply_generic(struct event *event, const struct pmu *pmu, const char *name)
{
	struct generic_event generic;

	if (!generic_find(name, &generic) || generic.type == PERF_TYPE_SOFTWARE ||
	    (generic.type != PERF_TYPE_RAW && !pmu->core))
		return false;
	event->attr.config = generic.config;
	if (generic.type == PERF_TYPE_RAW)
		return true;
	event->attr.type = generic.type;
	/* Only a hybrid machine's core PMUs list their CPUs. */
	if (pmu->cpus)
		event->attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	return true;
}

/* Applies the term that names an event, if there is one, and takes it out. */
static bool apply_event_name(struct event *event, const struct pmu *pmu, struct terms *terms,
			     GError **error)
{
	g_autoptr(GPtrArray) formats = pmu_terms(pmu);
	const char *first = NULL;

	for (struct term *term = terms->term; term < terms->term + terms->count; term++) {
		const char *name = !strcmp(term->key, "event") ? term->value
				   : term->value	       ? NULL
							       : term->key;
		g_autofree char *alias = name ? pmu_find_alias(pmu, name) : NULL;

		if (!name || g_ptr_array_find_with_equal_func(formats, name, g_str_equal, NULL) ||
		    (!alias && !apply_generic(event, pmu, name)))
			continue;
		if (first)
			return fail(error, EINVAL, "'%s' and '%s' are two events; list them apart",
				    first, name);
		if (alias && !apply_alias(event, pmu, alias, terms, error))
			return false;
		first = name;
		term->key = NULL;
	}
	return true;
}

bool terms_apply(struct event *event, const struct pmu *pmu, const char *text, GError **error)
{
	__attribute__((cleanup(terms_clear))) struct terms terms = { 0 };

	if (!terms_split(&terms, text, error) ||
	    (pmu && !apply_event_name(event, pmu, &terms, error)))
		return false;
	for (const struct term *term = terms.term; term < terms.term + terms.count; term++) {
		if (term->key && !apply_term(event, pmu, term, error))
			return false;
	}
	return true;
}
