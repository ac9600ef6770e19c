/* definitions.c: operator definitions, in a module or in a LET. */
#include "tla/community/community.h"
#include "tla/compile/compiler.h"

struct tla_definition *tla_definition_new(const struct tla_context *context,
                                          const struct tla_syntax *syntax) {
    struct tla_compiler *compiler = context->compiler;
    struct tla_definition *definition = tla_lasting(compiler->tla, sizeof *definition);
    *definition = (struct tla_definition){.name = syntax->value,
                                          .depth = context->depth,
                                          .arity = syntax->arity,
                                          .syntax = syntax,
                                          .next = compiler->definitions};
    compiler->definitions = definition;
    return definition;
}

unsigned tla_parameter_arity(const struct tla_definition *definition, size_t index) {
    if (definition->builtin)
        return index + 1 == definition->arity ? definition->builtin->last_arity : 0;
    return definition->syntax->form == TLA_DEFINITION ? definition->syntax->kids[index]->arity : 0;
}

void tla_bind_parameters(struct tla_context *context, const struct tla_syntax *syntax) {
    for (size_t i = 0; i + 1 < syntax->count; i++) {
        const struct tla_syntax *parameter = syntax->kids[i];
        tla_bind_local(context, (struct tla_binding){.name = parameter->value,
                                                     .depth = context->depth++,
                                                     .arity = parameter->arity,
                                                     .syntax = parameter});
    }
}

void tla_declare(struct tla_context *context, struct tla_binding binding) {
    struct tla *tla = context->compiler->tla;
    if (tla_member(context->scope, binding.name) ||
        tla_member(context->compiler->core, binding.name))
        tla_fail_at(tla, &binding.syntax->place, "'%s' has a meaning already; pick another name",
                    tla_text(binding.name));
    tla_scope_add(tla, context->scope, binding);
}

static void bind(struct tla_context *context, struct tla_binding binding, bool local) {
    if (local)
        tla_bind_local(context, binding);
    else
        tla_declare(context, binding);
}

/* The definition that RECURSIVE has announced under that name, and that has no body yet. */
static struct tla_definition *announced(const struct tla_context *context, tla_value name) {
    const struct tla_binding *binding = tla_lookup(context, name);
    struct tla_definition *definition = binding ? binding->definition : NULL;
    return definition && definition->syntax && definition->syntax->form == TLA_RECURSIVE &&
                   definition->depth == context->depth
               ? definition
               : NULL;
}

/* The body that a community module's operator has in TLC, or NULL if that is its text. */
static struct tla_code *override_body(const struct tla_context *context,
                                      const struct tla_definition *definition) {
    struct tla *tla = context->compiler->tla;
    const struct tla_override *override = tla_find_override(context->scope->module, definition);
    if (!override)
        return NULL;
    if (!override->compute)
        return tla_refusal(tla, definition->syntax->place, "%s is not supported", override->name);
    struct tla_code *body = tla_code_new(tla, TLA_NATIVE, definition->syntax->place, 0);
    body->native = override->compute;
    body->index = definition->arity;
    return body;
}

void tla_define(struct tla_context *context, const struct tla_syntax *unit, bool local) {
    if (unit->form == TLA_DEFINITION && unit->kids[unit->arity]->form == TLA_INSTANCE) {
        bind(context, tla_compile_instance(context, unit), local);
        return;
    }
    struct tla_definition *known = announced(context, unit->value);
    struct tla_definition *definition = known ? known : tla_definition_new(context, unit);
    if (unit->form == TLA_DEFINITION) {
        bool fits = definition->arity == unit->arity;
        for (size_t i = 0; known && i < unit->arity; i++)
            fits &= !unit->kids[i]->arity;
        if (!fits)
            tla_fail_at(context->compiler->tla, &unit->place,
                        "RECURSIVE gave '%s' %u parameters, none of them an operator",
                        tla_text(unit->value), definition->arity);
        struct tla_context inner = *context;
        inner.in_theorem |= unit->theorem;
        tla_bind_parameters(&inner, unit);
        definition->syntax = unit;
        struct tla_code *body = local ? NULL : override_body(context, definition);
        definition->body = body ? body : tla_compile(&inner, unit->kids[unit->arity]);
    }
    if (!known)
        bind(context,
             (struct tla_binding){.name = unit->value,
                                  .kind = TLA_IS_DEFINITION,
                                  .definition = definition,
                                  .syntax = unit,
                                  .local = unit->local},
             local);
}

void tla_check_recursive(const struct tla_context *context, const struct tla_syntax *parent) {
    for (size_t i = 0; i < parent->count; i++) {
        const struct tla_syntax *unit = parent->kids[i];
        if (unit->form == TLA_RECURSIVE && announced(context, unit->value))
            tla_fail_at(context->compiler->tla, &unit->place, "'%s' is never defined",
                        tla_text(unit->value));
    }
}

/* A definition without parameters gets a cell, which remembers its value. */
static bool needs_cell(const struct tla_syntax *let, size_t index) {
    const struct tla_syntax *unit = let->kids[index];
    if (unit->form != TLA_DEFINITION || unit->arity || unit->kids[0]->form == TLA_INSTANCE)
        return false;
    for (size_t i = 0; i < index; i++) {
        if (let->kids[i]->form == TLA_RECURSIVE && let->kids[i]->value == unit->value)
            return false;
    }
    return true;
}

struct tla_code *tla_compile_let(const struct tla_context *context, const struct tla_syntax *let) {
    struct tla *tla = context->compiler->tla;
    size_t units = let->count - 1, cells = 0;
    if (units > FL_TLA_NESTING_MAX)
        tla_fail_at(tla, &let->place, "this LET has more than %d definitions", FL_TLA_NESTING_MAX);
    for (size_t i = 0; i < units; i++)
        cells += needs_cell(let, i);
    struct tla_code *code = tla_code_new(tla, TLA_LET, let->place, cells + 1);
    struct tla_context inner = *context;
    inner.depth += cells;
    for (size_t i = 0, cell = 0; i < units; i++) {
        const struct tla_syntax *unit = let->kids[i];
        if (!needs_cell(let, i)) {
            tla_define(&inner, unit, true);
            continue;
        }
        struct tla_binding binding = {
            .name = unit->value, .depth = context->depth + cell, .syntax = unit};
        if (unit->recursive)
            tla_bind_local(&inner, binding);
        code->kids[cell++] = tla_compile(&inner, unit->kids[0]);
        if (!unit->recursive)
            tla_bind_local(&inner, binding);
    }
    tla_check_recursive(&inner, let);
    code->kids[cells] = tla_compile(&inner, let->kids[units]);
    return tla_finish(context, code);
}
