/* class_name.h: builds the name of an event class from text that the target chose. */
#ifndef FL_TIMELINE_CLASS_NAME_H
#define FL_TIMELINE_CLASS_NAME_H

#include "timeline/event.h"

enum { FL_CLASS_DRAFT_MAX = 255, FL_SIZE_CLASS_MAX = 65536 };

/* What does not fit is dropped. */
struct fl_class_name {
    size_t length;
    char text[FL_CLASS_DRAFT_MAX + 1];
};

/* Starts a name with its first part, or with several. */
void fl_class_name_start(struct fl_class_name *name, const char *start);

/* Each adds one part. A character that a name cannot hold becomes `_`. */
void fl_class_name_add(struct fl_class_name *name, const char *word);
/* A size, rounded up: "request-64", or past FL_SIZE_CLASS_MAX "request-large". */
void fl_class_name_add_size(struct fl_class_name *name, const char *direction, uint64_t size);
/* Numbers and identifiers become N: "wal/0000a1-12.tmp" gives "wal/N-N.tmp". */
void fl_class_name_add_path(struct fl_class_name *name, const char *path);
/* Keeps the words without numbers and dates: "n2 won term 7" gives "n-won-term". */
void fl_class_name_add_line(struct fl_class_name *name, const char *line, size_t size);

/* Returns the text. In a name that is too long, a hash replaces the middle. */
const char *fl_class_name_finish(struct fl_class_name *name);

/* True for a letter, a digit, or one of `._/-`. */
bool fl_class_name_allows(char character);

#endif
