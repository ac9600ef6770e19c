/* document.h: what the values of one YAML file share. Private to target/. */
#ifndef FL_TARGET_DOCUMENT_H
#define FL_TARGET_DOCUMENT_H

#include "target/placeholders.h"

struct fl_yaml_document {
    const char *name;
    struct fl_scope scope; /* The placeholders that mean the same everywhere. */
    FL_VEC(void *) owned;
    size_t charged_bytes;
};

/* Counts memory that aliases, placeholders and nodes multiply, and fails past a limit. */
int fl_yaml_charge(const struct fl_yaml *node, size_t size, struct fl_error *err);

/* A string that is freed with the document of `node`. */
#define FL_YAML_FORMAT(node, ...) ((const char *)fl_yaml_own(node, fl_format(__VA_ARGS__)))

/* Reads any spelling that fl_yaml_bool takes. Returns false for other text. */
bool fl_yaml_parse_bool(const char *text, bool *out);
/* The same for fl_yaml_int. */
bool fl_yaml_parse_int(const char *text, int64_t *out);

#endif
