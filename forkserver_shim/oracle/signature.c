#include "oracle/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool fl_starts_with_any(const char *text, const char *const *prefixes) {
    for (; text && *prefixes; prefixes++) {
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    }
    return false;
}

/* True if the signature, or the part of it before a detail, ends at `at`. */
static bool may_end(const char *at) {
    return !*at || strncmp(at, FL_SIGNATURE_DETAIL, strlen(FL_SIGNATURE_DETAIL)) == 0;
}

bool fl_signature_covers(const char *stored, const char *found) {
    size_t length = strlen(stored);
    return strncmp(stored, found, length) == 0 && may_end(found + length);
}

/* Not fnmatch: signatures hold brackets and backslashes, and must match as they were pasted. */
bool fl_signature_matches(const char *pattern, const char *signature) {
    const char *after_star = NULL, *resume = NULL;
    while (*signature && (*pattern || !may_end(signature))) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = signature;
        } else if (*pattern == *signature) {
            pattern++;
            signature++;
        } else if (after_star) {
            pattern = after_star;
            signature = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool fl_signature_matches_any(const struct fl_names *patterns, const char *signature) {
    FL_EACH (pattern, patterns) {
        if (fl_signature_matches(*pattern, signature))
            return true;
    }
    return false;
}

/* The signature of another exception, thrown by another function in the same file. */
static char *unrelated_exception(const char *signature) {
    const char *type = strchrnul(signature, ':'), *end = strstr(signature, FL_SIGNATURE_DETAIL);
    end = end ? end : signature + strlen(signature);
    const char *place = memrchr(signature, ':', (size_t)(end - signature));
    const char *type_end = *type ? strchr(type + 1, ':') : NULL;
    if (!type_end || type_end > place)
        type_end = place = end;
    size_t length = (size_t)(type_end - type);
    const char *ending = memmem(type, length, "Exception", 9) ? "Exception"
                         : memmem(type, length, "Error", 5)   ? "Error"
                                                              : "";
    return fl_format("%.*s:?%s%.*s:?", (int)(type - signature), signature, ending,
                     (int)(place - type_end), type_end);
}

bool fl_signature_singled_out(const struct fl_names *patterns, const char *signature) {
    char *other = unrelated_exception(signature);
    bool named = false;
    FL_EACH (pattern, patterns)
        named |=
            fl_signature_matches(*pattern, signature) && !fl_signature_matches(*pattern, other);
    free(other);
    return named;
}

/* A jump of the clock changes these in a log's dates. */
static bool is_month_or_day(const char *word, size_t size) {
    static const char names[] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec "
                                "Mon Tue Wed Thu Fri Sat Sun";
    return size == 3 && memmem(names, sizeof names, word, size);
}

void fl_signature_words(struct fl_buffer *signature, const char *text, size_t size, int limit) {
    int words = 0;
    for (size_t at = 0; at < size && words < limit; at++) {
        size_t start = at;
        bool varies = false;
        for (; at < size && (isalnum((unsigned char)text[at]) || text[at] == '_'); at++)
            varies |= isdigit((unsigned char)text[at]) != 0;
        if (at - start < 2 || varies || is_month_or_day(text + start, at - start))
            continue;
        if (words++ > 0)
            fl_buffer_append(signature, " ", 1);
        fl_buffer_append(signature, text + start, at - start);
    }
}

static bool is_one_of(const char *word, size_t size, const char *const *words) {
    for (; *words; words++) {
        if (strlen(*words) == size && strncasecmp(word, *words, size) == 0)
            return true;
    }
    return false;
}

/* "E1001" or "ORA-600". A word such as "E0131" before a time of day is glog's level and date. */
static size_t lettered_code_length(const char *word) {
    enum { DIGITS_MIN = 3, DIGITS_MAX = 6 };
    size_t letters = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    size_t start = letters + (word[letters] == '-' || word[letters] == '_');
    size_t digits = strspn(word + start, "0123456789");
    const char *rest = word + start + digits;
    bool dated = letters == 1 && rest[0] == ' ' && strspn(rest + 1, "0123456789:") > DIGITS_MAX;
    return letters > 0 && digits >= DIGITS_MIN && digits <= DIGITS_MAX && !dated ? start + digits
                                                                                 : 0;
}

/* "28", "-5" or "0x8004", unless it starts a date, a time or an address. */
static size_t number_length(const char *word) {
    enum { DIGITS_MAX = 6, HEX_DIGITS_MAX = 8 };
    bool hex = strncmp(word, "0x", 2) == 0;
    size_t start = hex ? 2 : *word == '-';
    size_t digits = strspn(word + start, hex ? "0123456789abcdefABCDEF" : "0123456789");
    const char *rest = word + start + digits;
    bool goes_on = *rest && strchr("-:./", *rest) && isdigit((unsigned char)rest[1]);
    return digits > 0 && digits <= (hex ? HEX_DIGITS_MAX : DIGITS_MAX) && !goes_on ? start + digits
                                                                                   : 0;
}

/* In capitals, ERROR is a level, which the number of a process or thread may follow. */
static bool announces_code(const char *word, size_t size) {
    static const char *const words[] = {"error",  "errno", "err",     "code",         "error_code",
                                        "status", "rc",    "errcode", "error_number", NULL};
    return is_one_of(word, size, words) && strncmp(word, "ERR ", 4) != 0 &&
           strncmp(word, "ERROR", 5) != 0;
}

static bool is_in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

void fl_signature_codes(struct fl_buffer *signature, const char *line) {
    enum { CODES_MAX = 2 };
    int codes = 0;
    bool announced = false;
    for (const char *at = line; *at && codes < CODES_MAX;) {
        size_t length = announced ? number_length(at) : 0;
        length = length ? length : lettered_code_length(at);
        if (length > 0 && !is_in_word(at[length])) {
            fl_buffer_printf(signature, "%s%.*s", codes++ ? " " : FL_SIGNATURE_DETAIL, (int)length,
                             at);
            announced = false;
        } else if (is_in_word(*at)) {
            for (length = 0; is_in_word(at[length]);)
                length++;
            announced = announces_code(at, length);
        } else {
            length = 1;
            announced &= strchr(" :=#(", *at) != NULL;
        }
        at += length;
    }
}

bool fl_function_gives_up(const char *name, size_t size) {
    static const char *const words[] = {"fatal", "fatalf", "fatalln", "panic", "panicf",
                                        "die",   "abort",  "exit",    "quit",  "bail",
                                        "crash", "assert", "throw",   "raise", NULL};
    static const char *const names[] = {"check",  "verify", "ensure",       "require",
                                        "must",   "fail",   "checkState",   "checkArgument",
                                        "expect", "error",  "checkNotNull", NULL};
    const char *end = name + size, *start = end;
    while (start > name && is_in_word(start[-1]))
        start--;
    start += strspn(start, "_");
    if (start < end && is_one_of(start, (size_t)(end - start), names))
        return true;
    for (const char *word = start, *at = start + 1; at <= end; at++) {
        if (at < end && *at != '_' &&
            !(isupper((unsigned char)*at) && islower((unsigned char)at[-1])))
            continue;
        if (is_one_of(word, (size_t)(at - word), words))
            return true;
        word = at + (at < end && *at == '_');
    }
    return false;
}
