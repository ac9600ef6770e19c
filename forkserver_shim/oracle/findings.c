#include "oracle/findings.h"

#include "proto/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MESSAGE_BYTES_MAX = 16384, SUPPRESSED_LISTED_MAX = 100 };

/* Not fnmatch: signatures hold brackets and backslashes, and must match as they were pasted. */
static bool matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/* A long signature ends with a hash of the whole, so that cutting it merges no two. */
static void fit_signature(const char *raw, char signature[FL_SIGNATURE_SIZE]) {
    char *text = fl_text_printable(raw);
    for (char *gap = text; (gap = strpbrk(gap, "\n\t"));)
        *gap = ' ';
    size_t length = strlen(text);
    if (length < FL_SIGNATURE_SIZE) {
        memcpy(signature, text, length + 1);
    } else {
        int kept = FL_SIGNATURE_SIZE - (int)sizeof "~01234567";
        while ((text[kept] & 0xc0) == 0x80)
            kept--;
        snprintf(signature, FL_SIGNATURE_SIZE, "%.*s~%08x", kept, text,
                 (unsigned)XXH3_64bits(text, length));
    }
    free(text);
}

__attribute__((format(printf, 3, 0))) static void conclude(struct fl_findings *findings,
                                                           enum fl_outcome outcome,
                                                           const char *format, va_list arguments) {
    char message[MESSAGE_BYTES_MAX];
    vsnprintf(message, sizeof message, format, arguments);
    for (size_t end = strlen(message); end > 0 && message[end - 1] == '\n'; end--)
        message[end - 1] = '\0';
    free(findings->verdict.message);
    findings->verdict.message = fl_text_printable(message);
    findings->verdict.outcome = outcome;
}

bool fl_findings_suppress(const struct fl_findings *findings, const char *signature) {
    for (size_t i = 0; findings->suppress && i < findings->suppress->count; i++) {
        if (matches(findings->suppress->items[i], signature))
            return true;
    }
    return false;
}

bool fl_findings_add(struct fl_findings *findings, const char *signature, const char *format, ...) {
    char fitted[FL_SIGNATURE_SIZE] = "";
    fit_signature(signature, fitted);
    if (fl_findings_suppress(findings, fitted)) {
        if (findings->suppressed.count < SUPPRESSED_LISTED_MAX)
            fl_names_intern(&findings->suppressed, fitted);
        return false;
    }
    if (!fl_findings_any(findings)) {
        memcpy(findings->verdict.signature, fitted, sizeof fitted);
        va_list arguments;
        va_start(arguments, format);
        conclude(findings, FL_OUTCOME_FINDING, format, arguments);
        va_end(arguments);
    }
    return true;
}

void fl_findings_doubt(struct fl_findings *findings, const char *format, ...) {
    if (findings->verdict.outcome != FL_OUTCOME_PASS)
        return;
    va_list arguments;
    va_start(arguments, format);
    conclude(findings, FL_OUTCOME_INCONCLUSIVE, format, arguments);
    va_end(arguments);
}

bool fl_findings_any(const struct fl_findings *findings) {
    return findings->verdict.outcome == FL_OUTCOME_FINDING;
}

void fl_findings_free(struct fl_findings *findings) {
    fl_verdict_free(&findings->verdict);
    fl_names_free(&findings->suppressed);
}
