#include "timeline/class_name.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

enum {
    IDENTIFIER_HEX_MIN = 8, /* So many hexadecimal digits are an identifier, even if all letters. */
    WORD_MAX = 32,
    MKSTEMP_LETTERS = 6,
    KEPT_HEAD = 27, /* Of a name that is too long. */
    HASH_DIGITS = 4,
};

bool fl_class_name_allows(char character) {
    return isalnum((unsigned char)character) || (character && strchr("._/-", character));
}

static void append(struct fl_class_name *name, const char *bytes, size_t size) {
    size_t room = FL_CLASS_DRAFT_MAX - name->length;
    size = size < room ? size : room;
    memcpy(name->text + name->length, bytes, size);
    name->length += size;
}

static void append_character(struct fl_class_name *name, char character) {
    append(name, fl_class_name_allows(character) ? &character : "_", 1);
}

/* Returns the size of the run of letters and digits at `text`. `*stem` is how much of it is the
 * same from one run to the next: all of "open", "metadata" of "metadata2", none of "8e9e05c5". */
static size_t measure_word(const char *text, size_t size, size_t *stem) {
    size_t length = 0, letters = 0;
    bool hexadecimal = true, digits = false, mixed = false;
    for (; length < size && isalnum((unsigned char)text[length]); length++) {
        bool digit = isdigit((unsigned char)text[length]);
        hexadecimal &= isxdigit((unsigned char)text[length]) != 0;
        mixed |= digits && !digit;
        digits |= digit;
        letters += !digits;
    }
    bool identifier =
        mixed || letters > WORD_MAX || (hexadecimal && (digits || length >= IDENTIFIER_HEX_MIN));
    *stem = identifier ? 0 : letters;
    return length;
}

/* True for what mkstemp may have made: "zrIwAG" and "DSWSON", but not "Journal" or "CURRENT". */
static bool looks_random(const char *letters, size_t size) {
    size_t capitals = 0;
    for (size_t i = 1; i < size; i++)
        capitals += isupper((unsigned char)letters[i]) != 0;
    bool all_capitals = capitals + 1 == size && isupper((unsigned char)*letters);
    return capitals > 0 && (!all_capitals || size == MKSTEMP_LETTERS);
}

/* A clock that jumps must not rename every line. */
static bool is_part_of_date(const char *word, size_t size) {
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun";
    return size == 3 && isupper((unsigned char)*word) && islower((unsigned char)word[1]) &&
           memmem(names, sizeof names, word, size);
}

void fl_class_name_start(struct fl_class_name *name, const char *start) {
    name->length = 0;
    append(name, start, strlen(start));
}

void fl_class_name_add(struct fl_class_name *name, const char *word) {
    append(name, ":", 1);
    for (; *word; word++)
        append_character(name, *word);
}

void fl_class_name_add_path(struct fl_class_name *name, const char *path) {
    append(name, ":", 1);
    for (const char *end = path + strlen(path); path < end;) {
        size_t stem = 0, length = measure_word(path, (size_t)(end - path), &stem);
        if (looks_random(path, stem))
            stem = 0;
        append(name, path, stem);
        if (stem < length)
            append(name, "N", 1);
        if (length == 0)
            append_character(name, *path++);
        path += length;
    }
}

void fl_class_name_add_line(struct fl_class_name *name, const char *line, size_t size) {
    const char *separator = ":";
    for (size_t at = 0; at < size && name->length < FL_CLASS_DRAFT_MAX;) {
        size_t stem = 0, length = measure_word(line + at, size - at, &stem);
        if (stem > 0 && !is_part_of_date(line + at, stem)) {
            append(name, separator, 1);
            append(name, line + at, stem);
            separator = "-";
        }
        at += length + 1;
    }
}

const char *fl_class_name_finish(struct fl_class_name *name) {
    if (name->length > FL_CLASS_NAME_MAX) {
        uint64_t hash = XXH3_64bits(name->text, name->length);
        size_t tail = FL_CLASS_NAME_MAX - KEPT_HEAD - HASH_DIGITS - 2;
        const char *end = name->text + name->length - tail;
        char *at = name->text + KEPT_HEAD;
        *at++ = '.';
        for (int i = 0; i < HASH_DIGITS; i++, hash >>= 4)
            *at++ = "0123456789abcdef"[hash & 15];
        *at++ = '.';
        memmove(at, end, tail);
        name->length = FL_CLASS_NAME_MAX;
    }
    name->text[name->length] = '\0';
    return name->text;
}
