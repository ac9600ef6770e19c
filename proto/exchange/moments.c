/* A file is the number of steps, the steps, and the moments. */
#include "proto/exchange/moments.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FOLDER "%s/../.moments"
enum { FILE_BYTES_MAX = 1 << 20 };

void fl_moments_free(struct fl_moments *moments) {
    free(moments->items);
    free(moments->steps.items);
    *moments = (struct fl_moments){0};
}

static char *path_of(const char *worker_folder, uint64_t input_hash) {
    return fl_format(FOLDER "/%016" PRIx64, worker_folder, input_hash);
}

void fl_moments_save(const char *worker_folder, uint64_t input_hash,
                     const struct fl_moments *moments) {
    struct fl_buffer bytes = {0};
    uint64_t steps = moments->steps.count;
    fl_buffer_append(&bytes, &steps, sizeof steps);
    FL_EACH (step, &moments->steps)
        fl_buffer_append(&bytes, step, sizeof *step);
    FL_EACH (moment, moments)
        fl_buffer_append(&bytes, moment, sizeof *moment);
    char *folder = fl_format(FOLDER, worker_folder), *path = path_of(worker_folder, input_hash);
    mkdir(folder, 0777);
    fl_file_write(path, bytes.data, bytes.size, &(struct fl_error){0});
    free(path);
    free(folder);
    fl_buffer_free(&bytes);
}

static bool take(const struct fl_buffer *bytes, size_t *at, void *item, size_t size) {
    if (bytes->size - *at < size)
        return false;
    memcpy(item, bytes->data + *at, size);
    *at += size;
    return true;
}

static bool is_sound(const struct fl_rare_moment *moment) {
    return moment->time_us < FL_TIME_US_MAX && moment->family < FL_FAMILIES &&
           moment->disagreement <= FL_DISAGREEMENT_MAX;
}

void fl_moments_load(const char *worker_folder, uint64_t input_hash, struct fl_moments *moments) {
    char *path = path_of(worker_folder, input_hash);
    struct fl_buffer bytes = {0};
    fl_file_read(path, FILE_BYTES_MAX, &bytes, &(struct fl_error){0});
    size_t at = 0;
    uint64_t steps = 0;
    take(&bytes, &at, &steps, sizeof steps);
    for (struct fl_taken_step step; steps > 0 && take(&bytes, &at, &step, sizeof step); steps--)
        FL_PUSH(&moments->steps, step);
    for (struct fl_rare_moment moment; take(&bytes, &at, &moment, sizeof moment);)
        if (is_sound(&moment))
            FL_PUSH(moments, moment);
    fl_buffer_free(&bytes);
    free(path);
}

static bool was_taken(const struct fl_moments *moments, const struct fl_rare_moment *moment,
                      const struct fl_step *step) {
    if (step->kind == FL_STEP_SEED) /* Nothing reports those. */
        return step->time_us <= moment->time_us;
    uint64_t hash = fl_step_hash(step);
    FL_EACH (taken, &moments->steps)
        if (taken->hash == hash && taken->event <= moment->event)
            return step->kind != FL_STEP_END;
    return false;
}

void fl_moments_cut(const struct fl_moments *moments, const struct fl_rare_moment *moment,
                    struct fl_schedule *schedule) {
    size_t kept = 0;
    FL_EACH (step, &schedule->steps)
        if (was_taken(moments, moment, step))
            schedule->steps.items[kept++] = *step;
    schedule->steps.count = kept;
}
