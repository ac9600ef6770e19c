/* One read-only segment whose addresses equal its file offsets, as a vDSO's must. */
PHDRS {
    text PT_LOAD FLAGS(5) FILEHDR PHDRS;
    dynamic PT_DYNAMIC FLAGS(4);
}
SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :text
    .gnu.hash : { *(.gnu.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_d : { *(.gnu.version_d) }
    .dynamic : { *(.dynamic) } :text :dynamic
    .text : { *(.rodata*) *(.text*) *(.got*) } :text
    /DISCARD/ : { *(.note*) *(.comment) *(.eh_frame*) }
}
VERSION {
    LINUX_2.6 { global: __vdso_*; local: *; };
}
