#include "oracle/death.h"

#include "cluster/cluster.h"
#include "oracle/signature.h"

#include <inttypes.h>
#include <string.h>

bool fl_death_matters(const struct fl_sim_exit *exit) {
    return fl_exit_is_crash(exit) || exit->last ||
           (exit->first && (exit->signal != 0 || exit->code != 0));
}

static void append_signal(struct fl_buffer *text, int signal) {
    const char *name = sigabbrev_np(signal);
    if (name)
        fl_buffer_printf(text, "SIG%s", name);
    else
        fl_buffer_printf(text, "SIG%d", signal);
}

void fl_death_describe(const struct fl_sim_exit *exit, struct fl_buffer *text) {
    if (exit->signal == 0) {
        fl_buffer_printf(text, "exited with status %d", exit->code);
        return;
    }
    fl_buffer_printf(text, "died of ");
    append_signal(text, exit->signal);
}

void fl_death_stack(const struct fl_sim_exit *exit, struct fl_buffer *text) {
    enum { FRAMES_MAX = 16 };
    for (size_t i = 0; i < FL_MIN(exit->frame_count, (size_t)FRAMES_MAX); i++) {
        const struct fl_sim_frame *frame = &exit->frames[i];
        fl_buffer_printf(text, "\n  #%-2zu ", i);
        if (frame->function) {
            fl_signature_function(text, frame->function);
            fl_buffer_printf(text, " ");
        }
        if (frame->source)
            fl_buffer_printf(text, "at %s:%d", frame->source, frame->line);
        else
            fl_buffer_printf(text, "in %s+0x%" PRIx64, frame->module, frame->offset);
        if (frame->function && strcmp(frame->function, "main") == 0)
            break;
    }
}

void fl_death_signature(const struct fl_sim_exit *exit, const char *complaint,
                        struct fl_buffer *signature) {
    enum { COMPLAINT_WORDS_MAX = 14 };
    if (exit->signal != 0) {
        fl_buffer_printf(signature, "crash:");
        append_signal(signature, exit->signal);
        fl_signature_stack(signature, exit->frames, exit->frame_count);
        return;
    }
    fl_buffer_printf(signature, "exit:%d", exit->code);
    if (complaint) {
        fl_buffer_printf(signature, ":");
        fl_signature_words(signature, complaint, strlen(complaint), COMPLAINT_WORDS_MAX);
    }
}
