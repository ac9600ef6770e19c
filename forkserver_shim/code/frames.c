#include "code/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { RELATIVE = DW_EH_PE_pcrel | DW_EH_PE_sdata4, FORMAT_BITS = 0x0f };

/* How the entries that refer to it give their addresses, or DW_EH_PE_omit. The entry for a signal's
 * frame starts a byte early, and so is of no use. */
static uint8_t encoding_of(const Dwarf_CIE *common) {
    if (common->augmentation[0] != 'z' || strchr(common->augmentation, 'S'))
        return DW_EH_PE_omit;
    size_t at = 0;
    for (const char *letter = common->augmentation + 1; at < common->augmentation_data_size;
         letter++) {
        uint8_t encoding = common->augmentation_data[at++], format = encoding & FORMAT_BITS;
        if (*letter == 'R')
            return encoding;
        if (*letter == 'P' && (format == DW_EH_PE_sdata4 || format == DW_EH_PE_udata4))
            at += sizeof(uint32_t);
        else if (*letter != 'L')
            break;
    }
    return DW_EH_PE_omit;
}

void fl_frames_visit(Elf *elf, Elf_Scn *section,
                     void (*visit)(void *context, uint64_t start, uint64_t size), void *context) {
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    Elf_Data *data = elf_rawdata(section, NULL);
    GElf_Shdr header;
    if (!identity || !data || !data->d_buf || !gelf_getshdr(section, &header))
        return;
    Dwarf_CFI_Entry entry, common;
    for (Dwarf_Off at = 0, next = 0, unused = 0;
         dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0; at = next) {
        struct {
            int32_t distance;
            uint32_t size;
        } range;
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof range ||
            dwarf_next_cfi(identity, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common) || encoding_of(&common.cie) != RELATIVE)
            continue;
        memcpy(&range, entry.fde.start, sizeof range);
        uint64_t place = header.sh_addr + (uint64_t)(entry.fde.start - (uint8_t *)data->d_buf);
        visit(context, place + (uint64_t)(int64_t)range.distance, range.size);
    }
}
