/* overrides.c: the CONSTANTS of a configuration. */
#include "tla/compile/compiler.h"

struct tla_definition *tla_root_definition(struct tla_compiler *compiler, tla_value name,
                                           const struct tla_place *place) {
    const struct tla_binding *binding = tla_member(compiler->root, name);
    if (!binding || !binding->definition || binding->definition->builtin) {
        struct tla_scope root = *compiler->root;
        struct tla_context context = {.compiler = compiler, .scope = &root};
        tla_fail_at(compiler->tla, place, "the module %s has no definition of '%s'%s",
                    tla_text(root.module), tla_text(name),
                    binding ? "" : tla_suggest(&context, name));
    }
    return binding->definition;
}

bool tla_is_configured(const struct tla_compiler *compiler, tla_value name) {
    const struct tla_entry *entry = compiler->config->sections[TLA_CFG_CONSTANT];
    for (; entry && entry->name != name; entry = entry->next)
        tla_spend(compiler->tla, 1);
    return entry != NULL;
}

const struct tla_binding *tla_overridden(const struct tla_compiler *compiler,
                                         const struct tla_entry *entry) {
    const struct tla_scope *scope = entry->module ? compiler->scopes : compiler->root;
    while (entry->module && scope && scope->module != entry->module)
        scope = scope->next;
    return scope ? tla_member(scope, entry->name) : NULL;
}

static struct tla_code *local(struct tla *tla, struct tla_place place, size_t index, size_t count) {
    struct tla_code *code = tla_code_new(tla, count ? TLA_CALL_LOCAL : TLA_LOCAL, place, count);
    code->index = index + count;
    for (size_t i = 0; i < count; i++)
        code->kids[i] = local(tla, place, count - 1 - i, 0);
    return code;
}

/* Lets a built-in operator be called like a definition. */
static void give_body(struct tla *tla, struct tla_definition *definition, struct tla_place place) {
    struct tla_code *body = tla_builtin_code(tla, definition, place);
    for (size_t i = 0; i < body->count; i++)
        body->kids[i] = local(tla, place, body->count - 1 - i, tla_parameter_arity(definition, i));
    definition->body = body;
}

static void replace(struct tla_compiler *compiler, struct tla_definition *definition,
                    const struct tla_entry *entry) {
    struct tla *tla = compiler->tla;
    if (entry->value) {
        definition->body = tla_code_literal(tla, entry->place, entry->value);
        return;
    }
    const struct tla_binding *binding = tla_member(compiler->root, entry->replacement);
    if (!binding)
        binding = tla_member(compiler->core, entry->replacement);
    struct tla_definition *other = binding ? binding->definition : NULL;
    if (!other)
        other = tla_root_definition(compiler, entry->replacement, &entry->place);
    if (other->builtin && !other->body)
        give_body(tla, other, entry->place);
    struct tla_code *call = tla_code_new(tla, TLA_CALL, entry->place, definition->arity);
    bool fits = other->arity == definition->arity;
    for (size_t i = 0; fits && i < call->count; i++) {
        fits = tla_parameter_arity(definition, i) == tla_parameter_arity(other, i);
        call->kids[i] =
            local(tla, entry->place, call->count - 1 - i, tla_parameter_arity(other, i));
    }
    if (!fits)
        tla_fail_at(tla, &entry->place, "'%s' and '%s' differ in their parameters",
                    tla_text(entry->name), tla_text(other->name));
    call->definition = other;
    call->index = definition->depth + definition->arity;
    if (other != definition)
        definition->body = call;
}

static void apply(struct tla_compiler *compiler, const struct tla_entry *entry) {
    const struct tla_binding *binding = tla_overridden(compiler, entry);
    if (!binding && !entry->replacement && !entry->module)
        return;
    if (!binding || !binding->definition)
        tla_fail_at(compiler->tla, &entry->place,
                    "the module %s has no constant or definition '%s'",
                    tla_text(entry->module ? entry->module : compiler->root->module),
                    tla_text(entry->name));
    struct tla_definition *named = binding->definition;
    if (named->builtin || ((binding->declared || named->exported) && !entry->module)) {
        replace(compiler, named, entry);
        return;
    }
    for (struct tla_definition *copy = compiler->definitions; copy; copy = copy->next) {
        tla_spend(compiler->tla, 1);
        if (copy->syntax == named->syntax && (entry->module || !copy->exported))
            replace(compiler, copy, entry);
    }
}

void tla_apply_overrides(struct tla_compiler *compiler) {
    const struct tla_entry *entry = compiler->config->sections[TLA_CFG_CONSTANT];
    for (; entry; entry = entry->next) {
        for (struct tla_definition *builtin = compiler->builtins;
             tla_builtins[builtin - compiler->builtins].name; builtin++) {
            if (builtin->name == entry->name && !builtin->body)
                give_body(compiler->tla, builtin, entry->place);
        }
        apply(compiler, entry);
    }
    const struct tla_definition *open = NULL;
    for (const struct tla_definition *known = compiler->definitions; known; known = known->next)
        open = known->body ? open : known;
    if (open)
        tla_fail_at(
            compiler->tla, &open->syntax->place,
            "the constant %s has no value; give it one under CONSTANTS in the configuration",
            tla_text(open->name));
}
