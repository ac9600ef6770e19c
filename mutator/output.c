#include "mutator/output.h"

#include "mutator/deliveries.h"
#include "mutator/mutations.h"
#include "proto/wire.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

void fl_output_free(struct fl_output *output) {
    fl_buffer_free(&output->bytes);
    fl_buffer_free(&output->description);
    *output = (struct fl_output){0};
}

/* The mutations come first, in the order of their table. NULL past the last row. */
static const char *row_name(size_t row) {
    static const char *const others[] = {"branch", "live", "live-on"};
    if (row < fl_mutation_count)
        return fl_mutations[row].name;
    row -= fl_mutation_count;
    if (row < FL_DELIVERY_MUTATIONS)
        return fl_delivery_mutations[row].name;
    row -= FL_DELIVERY_MUTATIONS;
    if (row < FL_GUIDE_COUNT)
        return fl_guide_name(row);
    row -= FL_GUIDE_COUNT;
    return row < FL_COUNT(others) ? others[row] : NULL;
}

/* Rows that this version lacks move to the end. */
static void place_payoff(struct fl_payoff *payoffs, size_t row) {
    size_t found = row;
    while (found < FL_SHARED_MUTATIONS - 1 && payoffs[found].name[0] &&
           strncmp(payoffs[found].name, row_name(row), sizeof payoffs->name) != 0)
        found++;
    struct fl_payoff payoff = payoffs[found];
    if (strncmp(payoff.name, row_name(row), sizeof payoff.name) != 0)
        payoff = (struct fl_payoff){0};
    snprintf(payoff.name, sizeof payoff.name, "%s", row_name(row));
    payoffs[found] = payoffs[row];
    payoffs[row] = payoff;
}

void fl_output_name_rows(struct fl_shared_state *shared) {
    for (size_t row = 0; row_name(row); row++) {
        assert(row < FL_SHARED_MUTATIONS);
        place_payoff(shared->payoffs, row);
    }
}

void fl_output_note(struct fl_output *output, const char *name) {
    fl_buffer_printf(&output->description, "%s%s", output->description.size ? "+" : "", name);
    for (size_t row = 0; row_name(row); row++)
        output->rows |= (uint64_t)(strcmp(row_name(row), name) == 0) << row;
}

bool fl_output_write(struct fl_output *output, struct fl_schedule *schedule, size_t max_size) {
    struct fl_error ignored;
    for (;;) {
        fl_buffer_free(&output->bytes);
        if (output->live.mark)
            fl_buffer_append(&output->bytes, &output->live, sizeof output->live);
        if (fl_wire_encode(schedule, &output->bytes, &ignored) != 0)
            return false;
        if (output->bytes.size <= max_size)
            return true;
        size_t excess = (output->bytes.size - max_size - 1) / FL_WIRE_STEP_BYTES + 1;
        if (excess > schedule->steps.count)
            return false;
        schedule->steps.count -= excess;
    }
}

void fl_output_announce(const struct fl_output *output, struct fl_shared_state *shared) {
    shared->output_hash = fl_input_hash(output->bytes.data, output->bytes.size);
    shared->output_mutations = output->rows;
    shared->output_way = output->way;
    shared->output_branch_us = output->branch_us;
    shared->output_forecast = output->forecast;
}
