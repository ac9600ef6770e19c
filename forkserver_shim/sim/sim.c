/* The life of a simulation, and the actions that its user puts in the timer queue. */
#include "sim/checkpoint.h"
#include "sim/core/scheduler.h"
#include "sim/fs/host_files.h"
#include "sim/fs/inode.h"
#include "sim/fs/mounts.h"
#include "sim/machine.h"
#include "sim/proc/process.h"

#include <assert.h>
#include <stdlib.h>

static void default_to(int64_t *setting, int64_t value) {
    if (*setting <= 0)
        *setting = value;
}

struct fl_sim *fl_sim_create(const struct fl_sim_options *options, struct fl_error *err) {
    struct fl_sim *sim = fl_alloc(sizeof *sim);
    sim->options = *options;
    struct fl_sim_limits *limits = &sim->options.limits;
    default_to(&limits->spin_ms, 2000);
    default_to(&limits->busy_calls, 1000000);
    default_to(&limits->calls, 20000000);
    default_to(&limits->output_bytes, 64 << 20);
    default_to(&limits->processes, 64);
    default_to(&limits->threads, 1024);
    default_to(&limits->memory_bytes, INT64_C(2) << 30);
    default_to(&sim->options.epoch_s, FL_SIM_DEFAULT_EPOCH_S);
    if (fl_host_open(&sim->host, err) != 0) {
        free(sim);
        return NULL;
    }
    sim->chunk = fl_alloc(FL_CHUNK_BYTES);
    return sim;
}

struct action {
    struct fl_timer timer;
    void (*run)(void *context, uint64_t argument);
    void *context;
    uint64_t argument;
};

static void run_action(void *owner) {
    struct action action = *(struct action *)owner;
    free(owner);
    action.run(action.context, action.argument);
}

uint64_t fl_sim_reserve_places(struct fl_sim *sim, uint64_t count) {
    sim->timer_queue.armings += count;
    return sim->timer_queue.armings - count;
}

void fl_sim_at(struct fl_sim *sim, int64_t time, void (*action)(void *context, uint64_t argument),
               void *context, uint64_t argument) {
    fl_sim_at_place(sim, time, fl_sim_reserve_places(sim, 1), action, context, argument);
}

void fl_sim_at_place(struct fl_sim *sim, int64_t time, uint64_t place,
                     void (*action)(void *context, uint64_t argument), void *context,
                     uint64_t argument) {
    struct action *pending = fl_alloc(sizeof *pending);
    *pending = (struct action){{.fire = run_action, .owner = pending}, action, context, argument};
    fl_timer_queue_arm_in_order(&sim->timer_queue, &pending->timer, time, place);
}

void fl_sim_destroy(struct fl_sim *sim) {
    if (!sim)
        return;
    assert(!sim->in_run);
    sim->options.observer = (struct fl_sim_observer){0};
    FL_EACH (job, &sim->jobs) {
        fl_sim_job_kill(sim, (*job)->number);
        fl_sim_job_close_input(sim, (*job)->number);
    }
    fl_network_destroy(sim);
    FL_EACH (machine, &sim->machines)
        fl_timer_queue_cancel(&sim->timer_queue, &(*machine)->processor.turn);
    FL_EACH (timer, &sim->timer_queue.heap) {
        assert((*timer)->fire == run_action);
        free((*timer)->owner);
    }
    fl_collect_garbage(sim);
    FL_EACH (job, &sim->jobs)
        free(*job);
    FL_EACH (machine, &sim->machines)
        fl_machine_destroy(*machine);
    fl_host_files_forget(sim);
    FL_EACH (exposure, &sim->exposures) {
        free(exposure->host_path);
        free(exposure->guest_path);
    }
    FL_EACH (name, &sim->unmodelled)
        free(*name);
    fl_frozen_free(&sim->frozen);
    fl_host_close(&sim->host);
    free(sim->timer_queue.heap.items);
    free(sim->jobs.items);
    free(sim->machines.items);
    free(sim->exposures.items);
    free(sim->code_watchers.items);
    fl_coverage_free_copies(sim);
    fl_table_free(&sim->spin_periods);
    free(sim->unmodelled.items);
    free(sim->absent.items);
    free(sim->run_queue.items);
    free(sim->garbage.items);
    free(sim->chunk);
    free(sim);
}

void fl_sim_expose(struct fl_sim *sim, const char *host_path, const char *guest_path) {
    char *real_path = realpath(host_path, NULL);
    if (real_path)
        FL_PUSH(&sim->exposures, (struct fl_exposure){real_path, fl_strdup(guest_path)});
}

void fl_sim_each_host_file(const struct fl_sim *sim,
                           void (*visit)(void *context, const struct fl_sim_host_file *file),
                           void *context) {
    char path[PATH_MAX];
    FL_EACH (machine, &sim->machines) {
        FL_EACH (each, &(*machine)->fs.inodes) {
            const struct fl_inode *inode = *each;
            if (!inode->host_path || !(inode->was_opened || inode->is_code))
                continue;
            fl_mounts_source_path(inode, path);
            visit(context, &(struct fl_sim_host_file){path, inode->host_path, inode->is_code,
                                                      fl_filesystem_image_of(inode)});
        }
    }
}

int64_t fl_sim_now(const struct fl_sim *sim) {
    return sim->timer_queue.now;
}

struct fl_sim_statistics fl_sim_statistics(const struct fl_sim *sim) {
    const struct fl_host *host = &sim->host;
    if (!host->in_process)
        return (struct fl_sim_statistics){(uint64_t)sim->calls, host->stops, host->stops,
                                          2 * host->stops, -1};
    return (struct fl_sim_statistics){(uint64_t)sim->calls, host->stops, host->traps, host->moves,
                                      host->own_ns};
}
