#include "bug.h"
#include <string.h>
static const char *const names[BUG_COUNT] = {"none","A","L","P0","P1","K1","K2","G","GL","H","J3"};
static bool planted[BUG_COUNT];
bool bug_plant(const char *list) {
    for (char *w = strtok((char *)list, ","); w; w = strtok(NULL, ","))
        for (int i = 0; i < BUG_COUNT; i++) planted[i] |= !strcmp(w, names[i]);
    return true;
}
bool bug(enum bug which) { return planted[which]; }
