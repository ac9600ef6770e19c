#include "campaign/campaign.h"

#include "base/file.h"
#include "campaign/configurations.h"
#include "campaign/explorer.h"
#include "campaign/folder.h"
#include "nemesis/seeds.h"
#include "proto/generate/deliveries.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SEED_COUNT = 16, FEW_SEEDS = 3 };

static int lock_folder(struct fl_campaign *campaign, const char *folder, bool shared,
                       struct fl_error *err) {
    if (fl_folder_create(folder, err) != 0)
        return -1;
    campaign->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (campaign->lock < 0)
        return fl_error_set(err, "cannot open '%s': %s", folder, strerror(errno));
    if (flock(campaign->lock, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return 0;
    fl_error_set(err, "another `faultline fuzz` is working in '%s'", folder);
    return fl_error_hint(err, "`faultline status` shows its progress; -j gives it more workers");
}

static char *describe(const struct fl_manifest *manifest) {
    struct fl_buffer text = {0};
    fl_buffer_printf(&text, "%s", manifest->name);
    FL_EACH (setting, &manifest->settings)
        fl_buffer_printf(&text, " --set %s", *setting);
    return fl_buffer_take(&text);
}

/* Findings and states of two systems must not mix. The target's folder may have moved. */
static int check_same_target(const struct fl_manifest *manifest, const char *folder,
                             struct fl_error *err) {
    struct fl_manifest earlier = {0};
    if (fl_manifest_read(&earlier, folder, err) != 0)
        return -1;
    char *then = describe(&earlier);
    char *now = describe(manifest);
    int status = 0;
    if (strcmp(then, now) != 0) {
        fl_error_set(err, "'%s' holds a campaign on `%s`, not on `%s`", folder, then, now);
        status = fl_error_hint(err, "give the same target and settings, or a new folder");
    }
    free(now);
    free(then);
    fl_manifest_free(&earlier);
    return status;
}

static int claim_folder(struct fl_campaign *campaign, const char *folder, bool shared,
                        struct fl_error *err) {
    if (lock_folder(campaign, folder, shared, err) != 0 ||
        fl_tally_refresh(campaign->tally, err) != 0)
        return -1;
    bool has_ledger = campaign->tally->runs > 0 || campaign->tally->error.message[0];
    campaign->tally->error.message[0] = '\0';
    if (fl_manifest_exists(folder)) {
        if (check_same_target(&campaign->manifest, folder, err) != 0)
            return -1;
    } else if (!has_ledger &&
               fl_folder_count(folder, "") > fl_folder_count(folder, FL_SEEDS_FOLDER)) {
        fl_error_set(err, "'%s' is not empty, and holds no campaign", folder);
        return fl_error_hint(err, "give -o a new or empty folder");
    }
    return fl_manifest_write(&campaign->manifest, folder, err);
}

/* Baselines and guides that branch make schedules of their own, and need seeds only for the
 * profile. A seed without faults makes sure that AFL can start if all of the few others fail. */
static bool needs_few_seeds(const struct fl_runner *runner) {
    fl_guide_set guides = fl_runner_guides(runner)->set;
    struct fl_profile profile = {0};
    fl_nemesis_profile(fl_runner_target(runner), &profile);
    bool few = !fl_profile_delivers(&profile) &&
               (fl_guides_with(guides, FL_GUIDE_IS_LIVE) || fl_guides_blind(guides));
    fl_profile_free(&profile);
    return few;
}

static int write_seeds(const struct fl_runner *runner, const struct fl_campaign_options *options,
                       struct fl_error *err) {
    const struct fl_target *target = fl_runner_target(runner);
    char *folder = fl_format("%s/" FL_SEEDS_FOLDER, options->folder);
    bool few = needs_few_seeds(runner);
    int status = 0;
    if (fl_folder_count(folder, "") == 0) {
        status = fl_seeds_write(target, folder, few ? FEW_SEEDS : SEED_COUNT, options->seed, err);
        if (status == 0 && few)
            status = fl_seeds_write_quiet(target, folder, err);
    }
    free(folder);
    return status;
}

static int add_workers(struct fl_campaign *campaign, const struct fl_campaign_options *options,
                       struct fl_error *err) {
    unsigned parts = FL_CHECKPOINT_PARTS - 1;
    unsigned sharers = (options->workers * FL_CHECKPOINT_PARTS + parts - 1) / parts;
    for (unsigned i = 0; i < options->workers; i++) {
        struct fl_worker_spec spec = {.folder = options->folder,
                                      .manifest = &campaign->manifest,
                                      .guide = options->runner.guide,
                                      .index = options->first_worker + i,
                                      .seed = options->seed};
        FL_PUSH(&campaign->workers, (struct fl_worker){0});
        if (fl_worker_init(&campaign->workers.items[i], &spec, err) != 0)
            return -1;
        struct fl_names *environment = &campaign->workers.items[i].environment;
        FL_PUSH(environment, fl_format(FL_WORKERS_VARIABLE "=%u", sharers));
        if (options->keeps_defaults)
            fl_names_add(environment, FL_NO_EXPLORE_VARIABLE "=1");
    }
    return 0;
}

int fl_campaign_open(struct fl_campaign *campaign, const struct fl_campaign_options *options,
                     struct fl_error *err) {
    struct fl_runner *runner = fl_runner_create(&options->runner, err);
    if (!runner)
        return -1;
    const struct fl_target *target = fl_runner_target(runner);
    fl_manifest_describe(&campaign->manifest, target, &options->runner);
    campaign->tally = fl_tally_create(options->folder);
    bool opened = claim_folder(campaign, options->folder, options->shared, err) == 0 &&
                  write_seeds(runner, options, err) == 0 &&
                  add_workers(campaign, options, err) == 0;
    fl_runner_destroy(runner);
    return opened ? 0 : -1;
}

void fl_campaign_close(struct fl_campaign *campaign) {
    fl_campaign_stop(campaign);
    FL_EACH (worker, &campaign->workers)
        fl_worker_free(worker);
    free(campaign->workers.items);
    if (campaign->lock > 0)
        close(campaign->lock);
    json_decref(campaign->before.doubts);
    fl_tally_destroy(campaign->tally);
    fl_manifest_free(&campaign->manifest);
    *campaign = (struct fl_campaign){0};
}

int fl_campaign_start(struct fl_campaign *campaign, struct fl_error *err) {
    const struct fl_tally *tally = campaign->tally;
    json_object_clear(tally->untested); /* The target may have been mended since. */
    fl_configurations_begin_start(tally->configurations);
    campaign->before = (__typeof__(campaign->before)){
        tally->runs,     tally->passed,     tally->failed,      tally->inconclusive,
        tally->rejected, tally->short_runs, tally->unconfirmed, json_object()};
    FL_EACH (doubt, &tally->doubts)
        json_object_set_new(campaign->before.doubts, doubt->key,
                            json_integer((json_int_t)doubt->count));
    FL_EACH (worker, &campaign->workers) {
        if (fl_worker_start(worker, err) != 0)
            return -1;
    }
    return 0;
}

enum fl_campaign_state fl_campaign_poll(struct fl_campaign *campaign, struct fl_error *err) {
    const struct fl_worker *ended = NULL;
    FL_EACH (worker, &campaign->workers) {
        if (!fl_worker_is_running(worker))
            ended = worker;
    }
    const struct fl_tally *tally = campaign->tally;
    if (fl_tally_refresh(campaign->tally, err) != 0)
        return FL_CAMPAIGN_FAILED;
    if (tally->error.message[0]) {
        *err = tally->error;
        return FL_CAMPAIGN_FAILED;
    }
    if (!ended)
        return FL_CAMPAIGN_RUNNING;
    if (ended->status == 0)
        return FL_CAMPAIGN_ENDED;
    fl_worker_explain(ended, err);
    bool only_findings =
        tally->passed == campaign->before.passed && tally->failed > campaign->before.failed;
    return only_findings && WIFEXITED(ended->status) ? FL_CAMPAIGN_SEEDS_FAIL : FL_CAMPAIGN_FAILED;
}

void fl_campaign_stop(struct fl_campaign *campaign) {
    FL_EACH (worker, &campaign->workers)
        fl_worker_stop(worker);
}

/* A worker that starts afresh takes runs out of the tally. */
static uint64_t gain(uint64_t now, uint64_t before) {
    return now > before ? now - before : 0;
}

char *fl_campaign_doubt(const struct fl_campaign *campaign) {
    const struct fl_tally *tally = campaign->tally;
    uint64_t runs = gain(tally->runs, campaign->before.runs);
    uint64_t inconclusive = gain(tally->inconclusive, campaign->before.inconclusive);
    uint64_t rejected = gain(tally->rejected, campaign->before.rejected), most = rejected;
    if (runs == 0)
        return fl_strdup("It ended before its first run did, so nothing was tested.");
    if (tally->unconfirmed > campaign->before.unconfirmed)
        return fl_strdup(
            "A finding did not repeat in a new process. Its schedule is in unstable/.");
    uint64_t short_runs = gain(tally->short_runs, campaign->before.short_runs);
    runs = gain(runs, short_runs);
    inconclusive = gain(inconclusive, short_runs);
    if (runs == 0)
        return fl_strdup("Every run was short, so recovery was never tested.");
    if (fl_enough_were_judged(runs, inconclusive + rejected)) {
        char *untested = fl_tally_untested(tally);
        return untested ? untested : fl_configurations_doubt(tally->configurations);
    }
    const char *cause = tally->rejection ? tally->rejection : "";
    FL_EACH (doubt, &tally->doubts) {
        const json_t *before = json_object_get(campaign->before.doubts, doubt->key);
        uint64_t count = gain(doubt->count, (uint64_t)json_integer_value(before));
        if (count > most) {
            most = count;
            cause = doubt->message;
        }
    }
    struct fl_buffer text = {0};
    fl_buffer_printf(
        &text, "Of %" PRIu64 " runs%s, %" PRIu64 " were inconclusive and %" PRIu64 " rejected.",
        runs, short_runs ? " that were not short" : "", inconclusive, rejected);
    if (most > 0)
        fl_buffer_printf(&text, " The commonest cause, in %" PRIu64 ":\n  %s", most, cause);
    return fl_buffer_take(&text);
}
