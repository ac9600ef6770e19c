#include "code/disassembly.h"

#include <Zydis/Decoder.h>
#include <stdlib.h>

enum { MODRM_RELATIVE = 5 };

static enum fl_flow flow_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FL_FLOW_NOTHING;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_RDPID:
        return FL_FLOW_SYSTEM;
    case ZYDIS_MNEMONIC_CALL:
        return FL_FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return FL_FLOW_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return FL_FLOW_RETURN;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return FL_FLOW_TRAP;
    default:
        return instruction->raw.imm[0].is_relative ? FL_FLOW_BRANCH : FL_FLOW_NEXT;
    }
}

/* Nearly all bytes decode as something. These are what zeroes, text and tables tend to give. */
static bool suggests_data(const uint8_t *code, const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_IN:
    case ZYDIS_MNEMONIC_INSB:
    case ZYDIS_MNEMONIC_INSW:
    case ZYDIS_MNEMONIC_INSD:
    case ZYDIS_MNEMONIC_OUT:
    case ZYDIS_MNEMONIC_OUTSB:
    case ZYDIS_MNEMONIC_OUTSW:
    case ZYDIS_MNEMONIC_OUTSD:
    case ZYDIS_MNEMONIC_CLI:
    case ZYDIS_MNEMONIC_STI:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
        return true;
    default:
        return instruction->length == 2 && code[0] == 0 && code[1] == 0;
    }
}

size_t fl_decode(const uint8_t *code, size_t size, uint64_t address, struct fl_decoded *decoded) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)) ||
        suggests_data(code, &instruction))
        return 0;
    uint64_t next = address + instruction.length;
    *decoded = (struct fl_decoded){.address = address, .flow = flow_of(&instruction)};
    if (instruction.raw.imm[0].is_relative)
        decoded->target = next + (uint64_t)instruction.raw.imm[0].value.s;
    if (instruction.raw.disp.size >= 32 && decoded->flow != FL_FLOW_NOTHING) {
        decoded->is_absolute = instruction.raw.modrm.offset == 0 ||
                               instruction.raw.modrm.mod != 0 ||
                               instruction.raw.modrm.rm != MODRM_RELATIVE;
        decoded->memory = (decoded->is_absolute ? 0 : next) + (uint64_t)instruction.raw.disp.value;
        decoded->is_read = instruction.mnemonic != ZYDIS_MNEMONIC_LEA;
    }
    return instruction.length;
}

bool fl_disassemble(const uint8_t *code, size_t size, uint64_t address,
                    struct fl_disassembly *all) {
    all->count = 0;
    for (size_t at = 0; at < size;) {
        struct fl_decoded decoded;
        size_t length = fl_decode(code + at, size - at, address + at, &decoded);
        if (length == 0)
            return false;
        FL_PUSH(all, decoded);
        at += length;
    }
    return size > 0;
}

static int compare_address(const void *key, const void *item) {
    uint64_t a = *(const uint64_t *)key, b = ((const struct fl_decoded *)item)->address;
    return (a > b) - (a < b);
}

const struct fl_decoded *fl_disassembly_find(const struct fl_disassembly *all, uint64_t address) {
    return bsearch(&address, all->items, all->count, sizeof *all->items, compare_address);
}
