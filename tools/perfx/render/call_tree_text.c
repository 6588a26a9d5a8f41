// SPDX-License-Identifier: GPL-2.0
/* Draws call trees as perf does. Nothing here recurses: a stack may be thousands of frames deep. */
#include <inttypes.h>

#include "base/text.h"
#include "render/csv.h"
#include "render/profile.h"

#define MARGIN "            "
#define OPEN_BRANCH "|          "
#define CLOSED_BRANCH "           "

struct printer {
	FILE *out;
	const struct profile_event *event;
	const struct tree_style *style;
	/* The separator of the table's cells, if a spreadsheet may read them; otherwise NULL. */
	const char *csv_separator;
	size_t room;
	GString *line;
	/* The text to the left of the current branch. */
	GString *margin;
};

/* A branch that has yet to be drawn. */
struct pending {
	const struct call_tree *tree;
	size_t margin;
	uint64_t parent_period;
	/* How many of its siblings may follow it. */
	uint64_t more;
};

static void append_value(struct printer *printer, struct weight weight, uint64_t whole)
{
	if (printer->style->value == VALUE_PERCENT)
		g_string_append_printf(printer->line, "%.2f%%",
				       whole ? 100.0 * (double)weight.period / (double)whole : 0);
	else
		g_string_append_printf(printer->line, "%" PRIu64,
				       printer->style->value == VALUE_COUNT ? weight.samples
									    : weight.period);
}

static void start_line(struct printer *printer, const char *text)
{
	g_string_assign(printer->line, printer->margin->str);
	g_string_append(printer->line, text);
}

static void append_symbol(GString *line, const struct symbol *symbol)
{
	text_append_safe(line, symbol->name);
	if (symbol->srcline)
		text_append_safe(g_string_append_c(line, ' '), symbol->srcline);
	g_string_append(line, symbol_suffix(symbol));
}

static void end_line(struct printer *printer, const struct call_tree *frame)
{
	if (!printer->room)
		return;
	if (frame)
		append_symbol(printer->line, frame->symbol);
	if (printer->csv_separator)
		csv_keep_as_text(printer->line, printer->csv_separator);
	fputs(g_string_append_c(printer->line, '\n')->str, printer->out);
	printer->room -= MIN(printer->room, printer->line->len);
}

/* Returns whether one child has all of @tree's weight, and so needs no figure of its own. */
static bool runs_on(const struct printer *printer, const struct call_tree *tree)
{
	const struct call_tree *child = tree->first_child;

	return child && !child->next_sibling &&
	       (printer->style->value == VALUE_COUNT ? child->total.samples == tree->total.samples
						     : child->total.period == tree->total.period);
}

/* Prints the frames under @tree down to the next fork, and leaves that on @stack. */
static void print_run(struct printer *printer, const struct call_tree *tree, GArray *stack)
{
	struct pending fork = { .margin = printer->margin->len, .more = UINT64_MAX };

	for (; runs_on(printer, tree); tree = tree->first_child) {
		start_line(printer, "");
		end_line(printer, tree->first_child);
	}
	fork.tree = tree->first_child;
	fork.parent_period = tree->total.period;
	if (fork.tree)
		g_array_append_val(stack, fork);
}

static void print_branch(struct printer *printer, GArray *stack)
{
	struct pending *top = &g_array_index(stack, struct pending, stack->len - 1);
	const struct call_tree *tree = top->tree;
	bool last = !tree->next_sibling || !top->more;

	g_string_truncate(printer->margin, top->margin);
	start_line(printer, "|");
	end_line(printer, NULL);
	start_line(printer, last ? " --" : "|--");
	append_value(printer, tree->total,
		     printer->style->options.relative ? top->parent_period
						      : printer->event->whole_period);
	g_string_append(printer->line, "--");
	end_line(printer, tree);

	top->tree = tree->next_sibling;
	top->more--;
	if (last)
		g_array_set_size(stack, stack->len - 1);
	g_string_append(printer->margin, last ? CLOSED_BRANCH : OPEN_BRANCH);
	print_run(printer, tree, stack);
}

static void print_graph(struct printer *printer, const struct call_tree *root)
{
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct pending));

	if (runs_on(printer, root)) {
		root = root->first_child;
		start_line(printer, "|");
		end_line(printer, NULL);
		start_line(printer, "---");
		end_line(printer, root);
		g_string_append(printer->margin, "   ");
	}
	print_run(printer, root, stack);
	if (stack->len)
		g_array_index(stack, struct pending, 0).more = printer->style->limit - 1;
	while (stack->len && printer->room)
		print_branch(printer, stack);
	fputc('\n', printer->out);
}

/* A node of the tree, linked to its parent so that its chain can be printed. */
struct step {
	const struct call_tree *tree;
	const struct step *parent;
};

static void add_steps(GPtrArray *steps, const struct call_tree *tree, const struct step *parent)
{
	for (tree = tree->first_child; tree; tree = tree->next_sibling) {
		struct step step = { tree, parent };

		g_ptr_array_add(steps, g_memdup2(&step, sizeof(step)));
	}
}

static int heaviest_chain_first(const void *a, const void *b)
{
	uint64_t left = (*(const struct step *const *)a)->tree->self.period;
	uint64_t right = (*(const struct step *const *)b)->tree->self.period;

	return (left < right) - (left > right);
}

static void print_chain(struct printer *printer, const struct step *last)
{
	g_autoptr(GSList) frames = NULL;
	bool folded = printer->style->shape == TREE_FOLDED;

	for (const struct step *step = last; step; step = step->parent)
		frames = g_slist_prepend(frames, (void *)step->tree->symbol);
	g_string_assign(printer->line, folded ? "" : MARGIN);
	append_value(printer, last->tree->self, printer->event->whole_period);
	for (const GSList *frame = frames; frame; frame = frame->next) {
		const struct symbol *symbol = frame->data;

		if (folded)
			g_string_append_c(printer->line, frame == frames ? ' ' : ';');
		else
			g_string_append(printer->line, "\n    " MARGIN);
		append_symbol(printer->line, symbol);
	}
	if (!folded)
		g_string_append_c(printer->line, '\n');
	end_line(printer, NULL);
}

static void print_chains(struct printer *printer, const struct call_tree *root)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);
	const struct tree_style *style = printer->style;

	add_steps(steps, root, NULL);
	for (unsigned int i = 0; i < steps->len; i++) {
		const struct step *step = steps->pdata[i];

		add_steps(steps, step->tree, step);
	}
	g_ptr_array_sort(steps, heaviest_chain_first);
	for (unsigned int i = 0;
	     i < steps->len && printer->room && (!style->limit || i < style->limit); i++) {
		const struct step *step = steps->pdata[i];
		struct weight self = step->tree->self;

		if (self.samples &&
		    profile_percent(printer->event, self.period) >= style->options.min_percent)
			print_chain(printer, step);
	}
}

void call_tree_print(FILE *out, const struct call_tree *root, const struct profile_event *event,
		     const struct profile_style *style, size_t *room)
{
	struct printer printer = {
		.out = out,
		.event = event,
		.style = &style->tree,
		.csv_separator = csv_is_separator(style->separator) ? style->separator : NULL,
		.room = *room,
	};

	if (!root->first_child)
		return;
	printer.line = g_string_new(NULL);
	printer.margin = g_string_new(MARGIN);
	if (style->tree.shape == TREE_GRAPH)
		print_graph(&printer, root);
	else
		print_chains(&printer, root);
	*room = printer.room;
	g_string_free(printer.line, true);
	g_string_free(printer.margin, true);
}
