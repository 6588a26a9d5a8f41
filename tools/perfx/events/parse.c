// SPDX-License-Identifier: GPL-2.0
/* Cuts a list into groups and events; resolve.c says what each event means. */
#include "events/parse.h"

#include <errno.h>
#include <string.h>

#include "events/resolve.h"

#define BLANKS " \t\r\n"

struct parser {
	const char *at;
	struct resolver resolver;
	/* Holds the pieces of the text. */
	GStringChunk *strings;
};

struct written_event {
	struct event_spec spec;
	const char *text;
};

static const char *keep(struct parser *parser, const char *start, const char *end)
{
	return g_strstrip(g_string_chunk_insert_len(parser->strings, start, end - start));
}

static bool take(struct parser *parser, char character)
{
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at != character)
		return false;
	parser->at++;
	return true;
}

static const char *take_until(struct parser *parser, const char *stops)
{
	const char *start = parser->at;

	parser->at += strcspn(start, stops);
	return keep(parser, start, parser->at);
}

static const char *take_modifiers(struct parser *parser)
{
	take(parser, ':');
	return take_until(parser, ",/{}");
}

static bool scan_event(struct parser *parser, struct written_event *event, GError **error)
{
	const char *start = parser->at + strspn(parser->at, BLANKS);
	const char *end = start + strcspn(start, ",/{}");

	/* The slash in mem:0x1000/8 starts a length, not terms. */
	if (g_str_has_prefix(start, "mem:") && *end == '/' && g_ascii_isdigit(end[1]))
		end += 1 + strcspn(end + 1, ",/{}");
	event->spec = (struct event_spec){ .head = keep(parser, start, end), .modifiers = "" };
	parser->at = end;
	if (take(parser, '/')) {
		bool quoted = false;

		for (end = parser->at; *end && (quoted || *end != '/'); end++)
			quoted ^= *end == '\'';
		if (!*end)
			return fail(error, EINVAL, "'%s' lacks its closing %s", start,
				    quoted ? "quote" : "'/'");
		event->spec.terms = keep(parser, parser->at, end);
		parser->at = end + 1;
		event->spec.modifiers = take_modifiers(parser);
	}
	event->text = keep(parser, start, parser->at);
	return true;
}

static bool resolve(struct parser *parser, const struct written_event *event, GPtrArray *events,
		    GError **error)
{
	if (!resolve_event(&parser->resolver, &event->spec, events, error)) {
		if (*event->text)
			g_prefix_error(error, "'%s': ", event->text);
		return false;
	}
	return events->len <= EVENTS_MAX ||
	       fail(error, E2BIG, "there are more than %d events", EVENTS_MAX);
}

/*
 * The kernel groups only events of one PMU, so a group across several becomes
 * one for each. Events that can run anywhere stay with the first.
 */
static void form_groups(GPtrArray *members, GPtrArray *events)
{
	for (unsigned int first = 0; first < members->len; first++) {
		struct event *leader = members->pdata[first];
		const char *pmu = NULL;

		for (unsigned int i = first; leader && i < members->len; i++) {
			struct event *member = members->pdata[i];

			if (!member || (pmu && member->pmu && strcmp(pmu, member->pmu) != 0))
				continue;
			pmu = pmu ? pmu : member->pmu;
			event_join(member, leader);
			g_ptr_array_add(events, g_steal_pointer(&members->pdata[i]));
		}
	}
}

static bool parse_group(struct parser *parser, GPtrArray *events, GError **error)
{
	g_autoptr(GArray) written = g_array_new(false, false, sizeof(struct written_event));
	g_autoptr(GPtrArray) members = events_new();
	const char *modifiers;

	do {
		struct written_event event;

		if (!scan_event(parser, &event, error))
			return false;
		g_array_append_val(written, event);
	} while (take(parser, ','));
	if (!take(parser, '}'))
		return fail(error, EINVAL,
			    *parser->at == '{' ? "a group cannot hold a group"
					       : "a group lacks its closing '}'");
	modifiers = take_modifiers(parser);
	for (unsigned int i = 0; i < written->len; i++) {
		struct written_event event = g_array_index(written, struct written_event, i);
		g_autofree char *both = g_strconcat(event.spec.modifiers, modifiers, NULL);

		event.spec.modifiers = both;
		if (!resolve(parser, &event, members, error))
			return false;
	}
	form_groups(members, events);
	return events->len <= EVENTS_MAX ||
	       fail(error, E2BIG, "there are more than %d events", EVENTS_MAX);
}

static bool parse_list(struct parser *parser, GPtrArray *events, GError **error)
{
	do {
		struct written_event event;
		const char *stop;

		parser->at += strspn(parser->at, BLANKS);
		stop = parser->at + strcspn(parser->at, ",/{}");
		if (*stop == '{' && (stop == parser->at || !g_ascii_isspace(stop[-1]))) {
			/* perf lets a name stand before the brace; nothing here uses it. */
			parser->at = stop + 1;
			if (!parse_group(parser, events, error))
				return false;
		} else if (!scan_event(parser, &event, error) ||
			   !resolve(parser, &event, events, error)) {
			return false;
		}
	} while (take(parser, ','));
	return !*parser->at || fail(error, EINVAL, "expected a comma before '%s'", parser->at);
}

bool events_parse(GPtrArray *events, const char *text, const struct event_sources *sources,
		  GError **error)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
	struct parser parser = { .at = text, .resolver.sources = sources, .strings = strings };
	unsigned int before = events->len;
	bool parsed = parse_list(&parser, events, error);

	if (!parsed)
		g_ptr_array_set_size(events, (int)before);
	g_clear_pointer(&parser.resolver.pmus, g_ptr_array_unref);
	return parsed;
}
