/* frames.h: where functions start and end, by the unwinding table that a stripped file has too. */
#pragma once

#include <gelf.h>

/* Visits each entry of the section .eh_frame that is in a form which compilers use, in no order. */
void fl_frames_visit(Elf *elf, Elf_Scn *section,
                     void (*visit)(void *context, uint64_t start, uint64_t size), void *context);
