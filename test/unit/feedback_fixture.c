#include "test/unit/feedback_fixture.h"

#include <criterion/criterion.h>

static int compare(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Sorted, and checked to be distinct. */
static struct fl_features settle(struct fl_features features) {
    if (features.count > 0)
        qsort(test_own(features.items), features.count, sizeof *features.items, compare);
    for (size_t i = 1; i < features.count; i++)
        cr_assert_neq(features.items[i - 1], features.items[i]);
    return features;
}

void play(const char *script, const int nodes[3]) {
    restart_timeline();
    for (int node = N1; node <= N3; node++)
        fl_timeline_started(timeline, now, node);
    now += FL_SECOND;
    fl_timeline_ready(timeline, now);
    for (const char *word = script; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (*word == '!') {
            fl_timeline_ready(timeline, now);
        } else if (*word == '.') {
            now += 3 * FL_SECOND;
        } else if (word[1] == '>') {
            struct stream *stream =
                open_stream(nodes[word[0] - '1'], nodes[word[2] - '1'], PEER_PORT);
            WRITE(stream, "hello\n");
            read_bytes(stream, 6);
        } else if (word[1] == 'k') {
            fl_timeline_fault(timeline, now, nodes[word[0] - '1'], "kill", "");
        } else {
            print_text(nodes[word[0] - '1'], test_format("%.*s\n", length - 1, word + 1));
        }
        word += length;
    }
}

static bool wants_all(void *context, uint64_t feature, uint32_t time_us) {
    (void)context, (void)feature, (void)time_us;
    return true;
}

struct fl_coverage coverage_under(const char *names) {
    struct fl_guides guides;
    struct fl_error err = {0};
    struct fl_coverage coverage = {0};
    cr_assert_eq(fl_guides_parse(names, &guides, &err), 0, "%s", err.message);
    const struct fl_feedback_input input = {
        .guides = &guides, .timeline = timeline, .filter = {.wants = wants_all}};
    struct fl_feedback_progress progress = {0};
    cr_assert_eq(fl_feedback_collect(&input, &progress, &coverage, &err), 0, "%s", err.message);
    fl_feedback_progress_free(&progress);
    return coverage;
}

struct fl_features collect(const char *names) {
    struct fl_coverage coverage = coverage_under(names);
    struct fl_features features = coverage.features;
    coverage.features = (struct fl_features){0};
    fl_coverage_free(&coverage);
    return settle(features);
}

bool has_more(struct fl_features features, struct fl_features known) {
    for (size_t i = 0; i < features.count; i++)
        if (known.count == 0 ||
            !bsearch(&features.items[i], known.items, known.count, sizeof *known.items, compare))
            return true;
    return false;
}
