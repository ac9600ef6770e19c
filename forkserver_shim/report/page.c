#include "report/page.h"

#include <string.h>

/* Defines a string of the files that the assembler is given, one after the other. */
#define EMBED(name, files)                                                        \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection\n"); \
    extern const char(name)[] __attribute__((visibility("hidden")))
#define PART(path) ".incbin \"" path "\"\n"

EMBED(page_head, PART("head.html"));
EMBED(page_style, PART("page.css"));
EMBED(run_body, PART("run.html"));
EMBED(run_script, PART("dom.js") PART("words.js") PART("trace.js") PART("view.js") PART("paint.js")
                      PART("diagram.js") PART("list.js") PART("model.js") PART("run.js"));
EMBED(campaign_body, PART("campaign.html"));
EMBED(campaign_script, PART("dom.js") PART("words.js") PART("coverage.js") PART("campaign.js"));

void fl_page_start(enum fl_page_kind kind, struct fl_buffer *page) {
    fl_buffer_printf(page, "%s<style>\n%s</style>\n%s", page_head, page_style,
                     kind == FL_PAGE_RUN ? run_body : campaign_body);
}

/* Only a `<` can end a script element or start a comment in one, and JSON has it only in strings.
 */
void fl_page_data(const char *name, const struct fl_buffer *json, struct fl_buffer *page) {
    fl_buffer_printf(page, "<script type=\"application/json\" id=\"%s-data\">", name);
    const char *rest = json->data;
    for (const char *bracket; (bracket = strchr(rest, '<')); rest = bracket + 1) {
        fl_buffer_append(page, rest, (size_t)(bracket - rest));
        fl_buffer_printf(page, "\\u003c");
    }
    fl_buffer_append(page, rest, strlen(rest));
    fl_buffer_printf(page, "</script>\n");
}

void fl_page_end(enum fl_page_kind kind, struct fl_buffer *page) {
    fl_buffer_printf(page, "<script>\n%s</script>\n",
                     kind == FL_PAGE_RUN ? run_script : campaign_script);
}
