/* Which moments of the queue get the effort. */
#include "base/file.h"
#include "mutator/archive.h"
#include "test/support/command.h"
#include "test/support/schedules.h"
#include "test/support/seed.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

enum { PICKS = 400, ENTRIES_MAX = 64 };

static struct fl_archive *archive;
static struct fl_shared_state shared;
static struct fl_rng rng;

static void start(void) {
    cr_assert_eq(fl_folder_create(test_path("out/default/queue"), &(struct fl_error){0}), 0);
    archive = fl_archive_create(test_path("out/default"));
    rng = fl_rng_from_seed(test_seed());
}

static void end(void) {
    fl_archive_destroy(archive);
}

TestSuite(archive, .init = start, .fini = end);

/* The entry has one moment, whose feature is its id. Returns the file of the moment. */
static const char *add(unsigned id, const char *settings, struct fl_rare_moment moment) {
    const char *text =
        test_format("%sseed %u\nprofile nodes n1\nprofile duration 10s\n", settings, id);
    uint64_t hash = fl_input_hash(text, strlen(text));
    moment.feature = id;
    fl_moments_save(test_path("out/default"), hash, &(struct fl_moments){&moment, .count = 1});
    test_write(test_format("out/default/queue/id:%06u,live", id), text);
    return test_format("out/.moments/%016" PRIx64, hash);
}

static void sight(unsigned feature, int runs) {
    for (int run = 0; run < runs; run++) {
        shared.sightings[shared.sighting_count++] = feature;
        fl_archive_count(archive, &shared);
    }
}

/* How often each entry is picked, if each pick is for that many runs. */
static const int *count_picks(const struct fl_names *settings, unsigned runs) {
    int *counts = test_own(fl_alloc(ENTRIES_MAX * sizeof *counts));
    fl_archive_scan(archive);
    struct fl_pick pick;
    for (int i = 0; i < PICKS && fl_archive_pick(archive, &rng, settings, runs, &pick); i++)
        counts[pick.entry->id]++;
    return counts;
}

Test(archive, a_rare_moment_comes_first_until_it_has_been_tried) {
    add(1, "", (struct fl_rare_moment){0});
    add(2, "", (struct fl_rare_moment){0});
    sight(1, 1);
    sight(2, 100);
    cr_expect_eq(shared.common[0], 1 << 2);
    cr_expect_gt(count_picks(NULL, 0)[1], PICKS * 9 / 10);
    cr_expect_gt(count_picks(NULL, 10)[2], PICKS / 3);
}

Test(archive, disagreement_draws_effort_and_a_late_moment_gets_less_or_none) {
    add(1, "", (struct fl_rare_moment){.disagreement = 9});
    add(2, "", (struct fl_rare_moment){0});
    add(3, "", (struct fl_rare_moment){.disagreement = 9, .time_us = 25000000});
    add(4, "", (struct fl_rare_moment){.disagreement = 9, .time_us = 35000000});
    const int *counts = count_picks(NULL, 0);
    cr_expect(counts[1] > 3 * counts[2] && counts[1] > 2 * counts[3] && counts[3] > 0);
    cr_expect_eq(counts[4], 0);
}

Test(archive, a_family_with_many_features_does_not_drown_one_with_few) {
    add(0, "", (struct fl_rare_moment){.family = FL_FAMILY_CLASS});
    for (unsigned id = 1; id < ENTRIES_MAX; id++)
        add(id, "", (struct fl_rare_moment){.family = FL_FAMILY_CLUSTER});
    cr_expect_gt(count_picks(NULL, 0)[0], PICKS / 3);
}

Test(archive, a_pick_can_keep_to_one_configuration) {
    add(1, "set nodes=5\n", (struct fl_rare_moment){0});
    add(2, "set nodes=3\n", (struct fl_rare_moment){0});
    struct fl_schedule five = test_schedule("set nodes=5\n"),
                       seven = test_schedule("set nodes=7\n");
    cr_expect_eq(count_picks(&five.settings, 1)[1], PICKS);
    const int *counts = count_picks(&seven.settings, 1);
    cr_expect_eq(counts[1] + counts[2], 0);
    fl_schedule_free(&five);
    fl_schedule_free(&seven);
}

Test(archive, a_damaged_file_gives_sound_moments_or_none) {
    const char *file = add(1, "", (struct fl_rare_moment){.time_us = 1000});
    struct fl_buffer sound = {0};
    cr_assert_eq(fl_file_read(test_path(file), 1000, &sound, &(struct fl_error){0}), 0);
    int refused = 0;
    for (int round = 0; round < 200; round++) {
        struct fl_buffer bytes = {0};
        fl_buffer_append(&bytes, sound.data, sound.size);
        test_damage(&rng, &bytes);
        test_write_bytes(file, bytes.data, bytes.size);
        fl_buffer_free(&bytes);
        struct fl_archive *damaged = fl_archive_create(test_path("out/default"));
        fl_archive_scan(damaged);
        struct fl_pick pick;
        if (fl_archive_pick(damaged, &rng, NULL, 1, &pick))
            cr_assert(pick.moment->family < FL_FAMILIES && pick.moment->time_us < FL_TIME_US_MAX);
        else
            refused++;
        fl_archive_destroy(damaged);
    }
    cr_expect_gt(refused, 0);
    fl_buffer_free(&sound);
}
