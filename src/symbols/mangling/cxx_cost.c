#include "symbols/mangling/cxx_cost.h"

#include <demangle.h>
#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
	MAX_STEPS = 4 * 1024 * 1024,
	MAX_DEPTH = 2048, /* libiberty prints half as deep, but searches without a limit */
	MAX_SAVED_TEMPLATES = 32 * 1024, /* each takes up to 64 bytes of stack */
	MAX_PLAIN_LENGTH = 1024,         /* too short for more of those */
};

/* In the type of a conversion operator, the arguments after a template parameter are tried twice.
 */
bool cxx_is_cheap_to_parse(const char *mangled)
{
	const char *at = strstr(mangled, "cv");
	size_t steps = at ? strlen(at) : 0;

	while (at && steps <= MAX_STEPS && (at = strstr(at + 1, "_I"))) {
		const char *start = at - 1;

		while (g_ascii_isdigit(*start))
			start--;
		steps <<= *start == 'T';
	}
	return steps <= MAX_STEPS;
}

/* No pack is expanded, counted or empty, and no lambda declares template parameters. */
bool cxx_is_plain(const char *mangled)
{
	static const char *const codes[] = { "Dp", "sp", "sZ", "sP", "JE", "IE", "UlT" };

	for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
		if (strstr(mangled, codes[i]))
			return false;
	return strlen(mangled) <= MAX_PLAIN_LENGTH;
}

/* The template arguments that parameters refer to. They are themselves printed in `outer`. */
struct scope {
	const struct demangle_component *arguments;
	const struct scope *outer;
};

struct context {
	const struct scope *scope;
	const struct demangle_component *template; /* the innermost one */
	const struct demangle_component *lambda;   /* whose signature this is */
	int depth;
};

/* A walk that meets each part of the tree as often as the printer would, or more often. */
struct walk {
	const struct demangle_component *array;
	size_t array_length;
	bool *seen;
	bool counts_packs;
	uint64_t steps;
	size_t longest_pack; /* within the innermost expansion */
	uint64_t templates, references;
	/* A reference to a parameter is printed in the scope where the printer first met it. */
	uint64_t reference_uses, dearest_reference;
};

static void visit(struct walk *walk, const struct demangle_component *part, struct context context);

static void refuse(struct walk *walk)
{
	walk->steps = MAX_STEPS + 1;
}

/* Leaves keep other things than components in their fields. */
static bool is_component(const struct walk *walk, const struct demangle_component *part)
{
	return (uintptr_t)part - (uintptr_t)walk->array < walk->array_length * sizeof(*part);
}

static bool is_first_visit(struct walk *walk, const struct demangle_component *part)
{
	bool *seen = &walk->seen[part - walk->array], first = !*seen;

	*seen = true;
	return first;
}

static const struct demangle_component *left_of(const struct demangle_component *part)
{
	return part->u.s_binary.left;
}

static const struct demangle_component *right_of(const struct demangle_component *part)
{
	return part->u.s_binary.right;
}

static bool is_list(const struct demangle_component *part)
{
	return part && part->type == DEMANGLE_COMPONENT_TEMPLATE_ARGLIST;
}

static void visit_parameter(struct walk *walk, long index, struct context context)
{
	if (context.lambda) {
		/* libiberty takes whatever scope it is in for the lambda's declarations. */
		const struct demangle_component *head = context.lambda->u.s_unary_num.sub;

		if (context.scope && index > 0 && head->type == DEMANGLE_COMPONENT_TEMPLATE_HEAD)
			refuse(walk);
		return;
	}

	const struct demangle_component *list = context.scope ? context.scope->arguments : NULL;
	size_t length = 0;

	for (; list && index > 0; index--, walk->steps++)
		list = right_of(list);
	if (!list)
		return;
	for (const struct demangle_component *at = left_of(list); is_list(at); at = right_of(at))
		length++;
	walk->longest_pack = MAX(walk->longest_pack, length);
	context.scope = context.scope->outer;
	visit(walk, left_of(list), context);
}

static void visit_expansion(struct walk *walk, const struct demangle_component *pattern,
			    struct context context)
{
	uint64_t steps = walk->steps, uses = walk->reference_uses;
	size_t outer_pack = walk->longest_pack;

	walk->longest_pack = 0;
	visit(walk, pattern, context);
	walk->steps += (walk->steps - steps) * walk->longest_pack;
	walk->reference_uses += (walk->reference_uses - uses) * walk->longest_pack;
	walk->longest_pack = outer_pack;
}

static void visit_in_template(struct walk *walk, const struct demangle_component *part,
			      const struct demangle_component *template, struct context context)
{
	struct scope inner = { .arguments = template ? right_of(template) : NULL,
			       .outer = context.scope };

	if (is_list(inner.arguments))
		context.scope = &inner;
	visit(walk, part, context);
}

/* Looks through a function's qualifiers, and the function that it is local to. */
static const struct demangle_component *template_of(const struct walk *walk,
						    const struct demangle_component *name)
{
	while (is_component(walk, name)) {
		switch (name->type) {
		case DEMANGLE_COMPONENT_TEMPLATE:
			return name;
		case DEMANGLE_COMPONENT_LOCAL_NAME:
			name = right_of(name);
			break;
		case DEMANGLE_COMPONENT_DEFAULT_ARG:
			name = name->u.s_unary_num.sub;
			break;
		case DEMANGLE_COMPONENT_QUAL_NAME:
		case DEMANGLE_COMPONENT_LAMBDA:
		case DEMANGLE_COMPONENT_CONVERSION:
		case DEMANGLE_COMPONENT_CTOR:
		case DEMANGLE_COMPONENT_DTOR:
		case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
		case DEMANGLE_COMPONENT_UNNAMED_TYPE:
			return NULL;
		default:
			name = left_of(name);
		}
	}
	return NULL;
}

static void visit_reference(struct walk *walk, const struct demangle_component *reference,
			    struct context context)
{
	uint64_t before = walk->steps;

	visit(walk, left_of(reference), context);
	if (left_of(reference)->type != DEMANGLE_COMPONENT_TEMPLATE_PARAM)
		return;
	walk->references += is_first_visit(walk, reference);
	walk->reference_uses++;
	walk->dearest_reference = MAX(walk->dearest_reference, walk->steps - before);
}

static void visit(struct walk *walk, const struct demangle_component *part, struct context context)
{
	if (!part || ++walk->steps > MAX_STEPS)
		return;
	if (++context.depth > MAX_DEPTH) {
		refuse(walk);
		return;
	}
	switch (part->type) {
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
		return;
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
		visit_parameter(walk, part->u.s_number.number, context);
		return;
	case DEMANGLE_COMPONENT_PACK_EXPANSION:
		visit_expansion(walk, left_of(part), context);
		return;
	case DEMANGLE_COMPONENT_REFERENCE:
	case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
		visit_reference(walk, part, context);
		return;
	case DEMANGLE_COMPONENT_TYPED_NAME:
		visit(walk, left_of(part), context);
		visit_in_template(walk, right_of(part), template_of(walk, left_of(part)), context);
		return;
	case DEMANGLE_COMPONENT_CONVERSION:
		visit_in_template(walk, left_of(part), context.template, context);
		return;
	case DEMANGLE_COMPONENT_LAMBDA:
		context.lambda = part;
		context.scope = NULL;
		visit(walk, part->u.s_unary_num.sub, context);
		return;
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		visit(walk, part->u.s_unary_num.sub, context);
		return;
	case DEMANGLE_COMPONENT_CTOR:
		visit(walk, part->u.s_ctor.name, context);
		return;
	case DEMANGLE_COMPONENT_DTOR:
		visit(walk, part->u.s_dtor.name, context);
		return;
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		visit(walk, part->u.s_extended_operator.name, context);
		return;
	case DEMANGLE_COMPONENT_TEMPLATE:
		walk->templates += is_first_visit(walk, part);
		context.template = part;
		/* A newer libiberty keeps constraints there, and moves them while it prints. */
		if (!is_list(right_of(part)))
			refuse(walk);
		break;
	case DEMANGLE_COMPONENT_UNARY:
		/* libiberty crashes on sizeof... in the signature of a lambda. */
		if (context.lambda && walk->counts_packs)
			refuse(walk);
		break;
	default:
		break;
	}
	if (left_of(part) && !is_component(walk, left_of(part)))
		return;
	visit(walk, left_of(part), context);
	visit(walk, right_of(part), context);
}

bool cxx_is_safe_to_print(const char *mangled, const struct demangle_component *tree,
			  const struct demangle_component *array)
{
	/* libiberty allots two components to each character. */
	size_t array_length = 2 * strlen(mangled);
	g_autofree bool *seen = g_new0(bool, array_length);
	struct walk walk = {
		.array = array,
		.array_length = array_length,
		.seen = seen,
		.counts_packs = strstr(mangled, "sZ") || strstr(mangled, "sP"),
	};

	visit(&walk, tree, (struct context){ 0 });
	return walk.steps <= MAX_STEPS &&
	       walk.reference_uses * walk.dearest_reference <= MAX_STEPS &&
	       walk.templates * walk.references <= MAX_SAVED_TEMPLATES;
}
