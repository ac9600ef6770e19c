#include "proto/wire.h"

#include "base/file.h"
#include "proto/cut.h"
#include "proto/schedule.pb-c.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { NAME_BITS = 10, NAME_MASK = (1 << NAME_BITS) - 1, KIND_MASK = 0xff, CHECK_SHIFT = 16 };
enum { FILLED_BYTES = 256, STEP_TAG = 0x0a, VERSION_TAG = 0x10 };
_Static_assert(FL_STEP_KINDS_END - 1 <= KIND_MASK, "a step has no room for the last kind");

/* One of the trailer's lists, as protobuf-c holds it. */
struct list {
    char ***items;
    size_t *count;
};

static struct list profile_list(Fl__Wire__Trailer *trailer, enum fl_profile_list list) {
    const struct list lists[FL_PROFILE_LISTS] = {
        {&trailer->nodes, &trailer->n_nodes},
        {&trailer->groups, &trailer->n_groups},
        {&trailer->roles, &trailer->n_roles},
        {&trailer->events, &trailer->n_events},
        {&trailer->operations, &trailer->n_operations},
        {&trailer->member_operations, &trailer->n_member_operations},
        {&trailer->undo_operations, &trailer->n_undo_operations},
        {&trailer->links, &trailer->n_links},
        {&trailer->variants, &trailer->n_variants},
        {&trailer->procedures, &trailer->n_procedures},
        {&trailer->processes, &trailer->n_processes},
        {&trailer->functions, &trailer->n_functions},
    };
    return lists[list];
}

static uint32_t step_check(const Fl__Wire__Step *record) {
    const uint32_t fields[] = {
        htole32(record->time_us), htole32(record->names), htole32(record->trigger),
        htole32(record->low),     htole32(record->high),  htole32((uint16_t)record->kind),
    };
    return (uint16_t)XXH3_64bits(fields, sizeof fields);
}

static uint32_t trailer_check(ProtobufCBinaryData trailer) {
    return (uint32_t)XXH3_64bits(trailer.data, trailer.len);
}

static int too_many(const char *plural, int limit, struct fl_error *err) {
    return fl_error_set(err, "a schedule has at most %d %s", limit, plural);
}

/* ---- Encoding ---- */

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_profile_names(const struct fl_profile *profile, struct fl_names *table) {
    for (int list = 0; list < FL_PROFILE_LISTS; list++)
        fl_names_add_all(table, &profile->lists[list]);
}

/* Appends, sorted, the names that the table lacks. */
static void add_other_names(const struct fl_schedule *schedule, struct fl_names *table) {
    size_t known = table->count;
    FL_EACH (step, &schedule->steps) {
        const char *names[] = {step->victim, step->peer, step->name, step->trigger.event,
                               step->trigger.on};
        for (size_t i = 0; i < FL_COUNT(names); i++) {
            if (names[i])
                fl_names_intern(table, names[i]);
        }
    }
    FL_EACH (name, &schedule->spare)
        fl_names_intern(table, *name);
    if (table->count > known)
        qsort(table->items + known, table->count - known, sizeof *table->items, compare_names);
}

static int check_schedule(const struct fl_schedule *schedule, const struct fl_names *table,
                          struct fl_error *err) {
    if (fl_schedule_check_limits(schedule, err) != 0)
        return -1;
    if (table->count > FL_SCHEDULE_NAMES_MAX)
        return too_many("names", FL_SCHEDULE_NAMES_MAX, err);
    for (size_t i = 0; i < schedule->steps.count; i++) {
        if (fl_step_check(&schedule->steps.items[i], err) != 0)
            return fl_error_wrap(err, "step %zu", i + 1);
    }
    FL_EACH (name, table) {
        if (fl_name_check(*name, err) != 0)
            return -1;
    }
    FL_EACH (setting, &schedule->settings) {
        if (fl_setting_check(*setting, err) != 0)
            return -1;
    }
    FL_EACH (line, &schedule->origin) {
        if (fl_name_check(*line, err) != 0)
            return -1;
    }
    if (schedule->profile.faults & ~FL_ALL_KINDS) {
        fl_error_set(err, "its profile has kinds of fault that this faultline does not know");
        return fl_error_hint(err, "a newer one wrote the schedule; upgrade");
    }
    if (!fl_quantity_in_range(FL_QUANTITY_TIME, schedule->profile.duration_us))
        return fl_error_set(err, "the duration in its profile is out of range");
    if (!fl_quantity_in_range(FL_QUANTITY_TIME, schedule->profile.pace.interval_us))
        return fl_error_set(err, "the interval in its profile is out of range");
    return schedule->signature ? fl_name_check(schedule->signature, err) : 0;
}

static uint32_t number_of(const struct fl_names *table, const char *name) {
    return name ? (uint32_t)fl_names_find(table, name) + 1 : 0;
}

static uint32_t pack_bits(uint32_t first, uint32_t second, uint32_t third) {
    return first | second << NAME_BITS | third << 2 * NAME_BITS;
}

static Fl__Wire__Step encode_step(const struct fl_step *step, const struct fl_names *table) {
    Fl__Wire__Step record = FL__WIRE__STEP__INIT;
    record.time_us = step->time_us;
    record.names = pack_bits(number_of(table, step->victim), number_of(table, step->peer),
                             number_of(table, step->name));
    record.trigger = pack_bits(number_of(table, step->trigger.event),
                               number_of(table, step->trigger.on), step->trigger.count);
    record.low = (uint32_t)step->value;
    record.high = (uint32_t)((uint64_t)step->value >> 32);
    record.kind = step->kind;
    record.kind |= step_check(&record) << CHECK_SHIFT;
    return record;
}

/* The caller frees the result's data. */
static ProtobufCBinaryData pack(const ProtobufCMessage *message) {
    size_t size = protobuf_c_message_get_packed_size(message);
    ProtobufCBinaryData packed = {.len = size, .data = fl_alloc(size + 1)};
    protobuf_c_message_pack(message, packed.data);
    return packed;
}

static ProtobufCBinaryData encode_trailer(const struct fl_schedule *schedule,
                                          const struct fl_names *table) {
    const struct fl_profile *profile = &schedule->profile;
    Fl__Wire__Trailer trailer = FL__WIRE__TRAILER__INIT;
    size_t known = 0;
    for (int index = 0; index < FL_PROFILE_LISTS; index++) {
        struct list list = profile_list(&trailer, index);
        *list.items = profile->lists[index].items;
        *list.count = profile->lists[index].count;
        known += *list.count;
    }
    trailer.faults = (uint64_t)profile->faults;
    trailer.has_faults = trailer.faults != 0;
    trailer.more_faults = (uint64_t)(profile->faults >> 64);
    trailer.has_more_faults = trailer.more_faults != 0;
    trailer.duration_us = profile->duration_us;
    trailer.has_duration_us = profile->duration_us != 0;
    trailer.at_once = profile->at_once;
    trailer.has_at_once = profile->at_once != 0;
    uint32_t pace[] = {profile->pace.steps, profile->pace.interval_us, profile->pace.batch,
                       profile->pace.crashes};
    trailer.pace = pace;
    trailer.n_pace = profile->pace.steps > 0 ? FL_COUNT(pace) : 0;
    uint32_t limits[FL_WORKLOAD_LIMITS];
    memcpy(limits, profile->workload, sizeof limits);
    trailer.workload = limits;
    for (size_t i = 0; i < FL_COUNT(limits); i++)
        trailer.n_workload = limits[i] > 0 ? i + 1 : trailer.n_workload;
    trailer.n_names = table->count - known;
    trailer.names = trailer.n_names > 0 ? table->items + known : NULL;
    trailer.n_settings = schedule->settings.count;
    trailer.settings = schedule->settings.items;
    trailer.n_origin = schedule->origin.count;
    trailer.origin = schedule->origin.items;
    trailer.signature = schedule->signature;
    trailer.revision = schedule->revision;
    trailer.has_revision = schedule->revision != 0;
    return pack(&trailer.base);
}

static ProtobufCBinaryData encode_checked(const struct fl_schedule *schedule,
                                          const struct fl_names *table) {
    size_t count = schedule->steps.count;
    Fl__Wire__Step *records = fl_alloc((count + 1) * sizeof *records);
    Fl__Wire__Schedule message = FL__WIRE__SCHEDULE__INIT;
    message.n_steps = count;
    message.steps = fl_alloc((count + 1) * sizeof *message.steps);
    for (size_t i = 0; i < count; i++) {
        records[i] = encode_step(&schedule->steps.items[i], table);
        message.steps[i] = &records[i];
    }
    message.version = FL_SCHEDULE_VERSION;
    message.trailer = encode_trailer(schedule, table);
    message.check = trailer_check(message.trailer);
    uint8_t filler[FILLED_BYTES];
    memset(filler, '0', sizeof filler);
    message.filler.data = filler;
    message.filler.len = FILLED_BYTES - FL_MIN(message.trailer.len, FILLED_BYTES);

    ProtobufCBinaryData packed = pack(&message.base);
    free(message.trailer.data);
    free(message.steps);
    free(records);
    return packed;
}

int fl_wire_encode(const struct fl_schedule *schedule, struct fl_buffer *bytes,
                   struct fl_error *err) {
    struct fl_names table = {0};
    add_profile_names(&schedule->profile, &table);
    add_other_names(schedule, &table);
    int status = check_schedule(schedule, &table, err);
    if (status == 0) {
        ProtobufCBinaryData packed = encode_checked(schedule, &table);
        if (packed.len > FL_SCHEDULE_BYTES_MAX)
            status = too_many("bytes", FL_SCHEDULE_BYTES_MAX, err);
        else
            fl_buffer_append(bytes, packed.data, packed.len);
        free(packed.data);
    }
    fl_names_free(&table);
    return status;
}

int fl_wire_save(const struct fl_schedule *schedule, const char *path, struct fl_error *err) {
    struct fl_buffer bytes = {0};
    int status = fl_wire_encode(schedule, &bytes, err);
    if (status == 0)
        status = fl_file_write(path, bytes.data, bytes.size, err);
    fl_buffer_free(&bytes);
    return status;
}

/* ---- Decoding ---- */

static int damaged(const char *how, struct fl_error *err) {
    fl_error_set(err, "the schedule is damaged: %s", how);
    return fl_error_hint(err, "copy it again; to edit one, use `faultline show` and `encode`");
}

static void copy_list(char *const *items, size_t count, struct fl_names *names) {
    for (size_t i = 0; i < count; i++)
        fl_names_add(names, items[i]);
}

/* Leaves all names outside the profile in `spare`. */
static int decode_trailer(const Fl__Wire__Schedule *message, struct fl_schedule *schedule,
                          struct fl_error *err) {
    if (message->check != trailer_check(message->trailer))
        return damaged("its trailer fails its check", err);
    Fl__Wire__Trailer *trailer =
        fl__wire__trailer__unpack(NULL, message->trailer.len, message->trailer.data);
    if (!trailer)
        return damaged("its trailer is malformed", err);
    for (int index = 0; index < FL_PROFILE_LISTS; index++) {
        struct list list = profile_list(trailer, index);
        copy_list(*list.items, *list.count, &schedule->profile.lists[index]);
    }
    schedule->profile.faults = (fl_kinds)trailer->more_faults << 64 | trailer->faults;
    schedule->profile.duration_us = trailer->duration_us;
    schedule->profile.at_once = trailer->at_once;
    const uint32_t *pace = trailer->pace;
    if (trailer->n_pace == 4)
        schedule->profile.pace = (struct fl_delivery_pace){pace[0], pace[1], pace[2], pace[3]};
    for (size_t i = 0; i < FL_MIN(trailer->n_workload, FL_WORKLOAD_LIMITS); i++)
        schedule->profile.workload[i] = trailer->workload[i];
    copy_list(trailer->names, trailer->n_names, &schedule->spare);
    copy_list(trailer->settings, trailer->n_settings, &schedule->settings);
    copy_list(trailer->origin, trailer->n_origin, &schedule->origin);
    schedule->signature = trailer->signature ? fl_strdup(trailer->signature) : NULL;
    schedule->revision = trailer->revision;
    fl__wire__trailer__free_unpacked(trailer, NULL);
    return 0;
}

/* A number past the table reads as no name, which then does not encode to the same bytes. */
static const char *name_at(const struct fl_names *table, uint32_t bits, int position) {
    uint32_t number = bits >> position * NAME_BITS & NAME_MASK;
    return number > 0 && number <= table->count ? table->items[number - 1] : NULL;
}

static struct fl_step decode_step(const Fl__Wire__Step *record, const struct fl_names *table) {
    return (struct fl_step){
        .kind = record->kind & KIND_MASK,
        .time_us = record->time_us,
        .victim = name_at(table, record->names, 0),
        .peer = name_at(table, record->names, 1),
        .name = name_at(table, record->names, 2),
        .value = (int64_t)((uint64_t)record->high << 32 | record->low),
        .trigger.event = name_at(table, record->trigger, 0),
        .trigger.on = name_at(table, record->trigger, 1),
        .trigger.count = record->trigger >> 2 * NAME_BITS,
    };
}

static int decode_steps(const Fl__Wire__Schedule *message, const struct fl_names *table,
                        struct fl_schedule *schedule, struct fl_error *err) {
    for (size_t i = 0; i < message->n_steps; i++) {
        const Fl__Wire__Step *record = message->steps[i];
        if (record->kind >> CHECK_SHIFT != step_check(record)) {
            char how[64];
            snprintf(how, sizeof how, "step %zu fails its check", i + 1);
            return damaged(how, err);
        }
        fl_schedule_add(schedule, decode_step(record, table));
        if (fl_schedule_check_limits(schedule, err) != 0)
            return -1;
    }
    return 0;
}

static void drop_used_names(struct fl_schedule *schedule) {
    for (size_t i = schedule->spare.count; i-- > 0;) {
        if (fl_names_find(&schedule->names, schedule->spare.items[i]) >= 0) {
            free(schedule->spare.items[i]);
            FL_REMOVE(&schedule->spare, i);
        }
    }
}

static int decode_message(const Fl__Wire__Schedule *message, struct fl_schedule *schedule,
                          struct fl_error *err) {
    if (fl_schedule_check_version(message->version, err) != 0 ||
        decode_trailer(message, schedule, err) != 0 || fl_schedule_check_limits(schedule, err) != 0)
        return -1;
    struct fl_names table = {0};
    add_profile_names(&schedule->profile, &table);
    fl_names_add_all(&table, &schedule->spare);
    int status = decode_steps(message, &table, schedule, err);
    fl_names_free(&table);
    if (status == 0)
        drop_used_names(schedule);
    return status;
}

/* Encoding checks every value, and the comparison rejects every other spelling of them. */
static int check_canonical(const struct fl_schedule *schedule, const void *bytes, size_t size,
                           struct fl_error *err) {
    struct fl_buffer again = {0};
    int status = fl_wire_encode(schedule, &again, err);
    if (status == 0 && !(again.data && again.size == size && memcmp(again.data, bytes, size) == 0))
        status = damaged("it has bytes that this faultline would not write", err);
    fl_buffer_free(&again);
    return status;
}

static int decode_unmarked(const void *bytes, size_t size, struct fl_schedule *schedule,
                           struct fl_error *err) {
    Fl__Wire__Schedule *message = fl__wire__schedule__unpack(NULL, size, bytes);
    if (!message)
        return damaged("it is cut short or malformed", err);
    int status = decode_message(message, schedule, err);
    fl__wire__schedule__free_unpacked(message, NULL);
    if (status == 0)
        status = check_canonical(schedule, bytes, size, err);
    if (status != 0)
        fl_schedule_free(schedule);
    return status;
}

/* ---- Marks, with which afl-tmin cuts a schedule ---- */

enum { FIRST_FIELD_AT = 2, FIELD_BYTES = 5, FIRST_FIELD_TAG = 0x0d, TAG_STRIDE = 8, MARK = '0' };
_Static_assert(FIRST_FIELD_AT + FL_CUT_VARIATIONS * FIELD_BYTES == FL_WIRE_STEP_BYTES,
               "each field of a step stands for one variation");

struct marks {
    struct fl_buffer unmarked; /* Empty if there is none. */
    size_t count;              /* Of the steps up to the last mark. */
    unsigned field;
};

/* Only one mark of a step is taken out, so that a second counts as damage. */
static struct marks take_out_marks(const uint8_t *bytes, size_t size) {
    struct marks marks = {0};
    for (size_t step = 1; step < size / FL_WIRE_STEP_BYTES && bytes[0] == STEP_TAG &&
                          bytes[step * FL_WIRE_STEP_BYTES] == STEP_TAG;
         step++) {
        for (unsigned field = 0; field < FL_CUT_VARIATIONS && marks.count <= step; field++) {
            size_t at = step * FL_WIRE_STEP_BYTES + FIRST_FIELD_AT + (size_t)field * FIELD_BYTES;
            if (bytes[at] != MARK)
                continue;
            if (marks.count == 0)
                fl_buffer_append(&marks.unmarked, bytes, size);
            marks.unmarked.data[at] = (char)(FIRST_FIELD_TAG + field * TAG_STRIDE);
            marks.count = step + 1;
            marks.field = field;
        }
    }
    return marks;
}

int fl_wire_decode(const void *bytes, size_t size, struct fl_schedule *schedule,
                   struct fl_error *err) {
    struct marks marks = take_out_marks(bytes, size);
    int status = decode_unmarked(marks.count ? marks.unmarked.data : bytes, size, schedule, err);
    if (status == 0 && marks.count > 0)
        fl_schedule_cut(schedule, marks.count, marks.field);
    fl_buffer_free(&marks.unmarked);
    return status;
}

/* ---- Quick looks ---- */

bool fl_wire_detect(const void *bytes, size_t size) {
    const uint8_t *start = bytes;
    return size >= 2 && (start[0] == VERSION_TAG ||
                         (start[0] == STEP_TAG && start[1] == FL_WIRE_STEP_BYTES - 2));
}

static bool is_filler(ProtobufCBinaryData filler, size_t trailer_size) {
    size_t zeroes = 0;
    while (zeroes < filler.len && filler.data[zeroes] == '0')
        zeroes++;
    return zeroes == filler.len && zeroes == FILLED_BYTES - FL_MIN(trailer_size, FILLED_BYTES);
}

bool fl_wire_is_intact(const void *bytes, size_t size) {
    Fl__Wire__Schedule *message =
        fl_wire_detect(bytes, size) ? fl__wire__schedule__unpack(NULL, size, bytes) : NULL;
    if (!message)
        return false;
    bool intact = message->version == FL_SCHEDULE_VERSION && message->base.n_unknown_fields == 0 &&
                  message->check == trailer_check(message->trailer) &&
                  is_filler(message->filler, message->trailer.len);
    for (size_t i = 0; intact && i < message->n_steps; i++)
        intact = message->steps[i]->kind >> CHECK_SHIFT == step_check(message->steps[i]);
    fl__wire__schedule__free_unpacked(message, NULL);
    return intact;
}
