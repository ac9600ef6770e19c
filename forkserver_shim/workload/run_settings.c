#include "workload/run_settings.h"

#include "base/names.h"
#include "proto/schedule.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PREFIX "run."
#define DURATION FL_DURATION_SETTING
#define REQUESTS PREFIX "requests="
#define FILE_SYSTEM PREFIX "file_system="

static const char *value_of(const char *setting, const char *key) {
    return strncasecmp(setting, key, strlen(key)) == 0 ? setting + strlen(key) : NULL;
}

static int read_window(char *text, struct fl_run_settings *run_settings, struct fl_error *err) {
    char *from = strsep(&text, "-");
    if (run_settings->window_count == FL_REQUEST_WINDOWS_MAX)
        return fl_error_set(err, "there may be at most %d windows", FL_REQUEST_WINDOWS_MAX);
    if (!text) {
        fl_error_set(err, "'%.80s' is not a window of time", from);
        return fl_error_hint(err, "write windows like 1s-1500ms,3s-4s, or none");
    }
    struct fl_request_window *window = &run_settings->windows[run_settings->window_count++];
    if (fl_quantity_parse(FL_QUANTITY_TIME, from, &window->from_us, err) != 0 ||
        fl_quantity_parse(FL_QUANTITY_TIME, text, &window->to_us, err) != 0)
        return -1;
    if (window->to_us <= window->from_us)
        return fl_error_set(err, "the window %.40s-%.40s must end after it starts", from, text);
    return 0;
}

static int read_windows(const char *value, struct fl_run_settings *run_settings,
                        struct fl_error *err) {
    run_settings->has_windows = true;
    run_settings->window_count = 0;
    if (strcasecmp(value, "none") == 0)
        return 0;
    char *copy = fl_strdup(value);
    int status = 0;
    for (char *rest = copy; rest && status == 0;)
        status = read_window(strsep(&rest, ","), run_settings, err);
    free(copy);
    return status;
}

static int read_file_system(const char *value, struct fl_run_settings *run_settings,
                            struct fl_error *err) {
    int model = fl_choice_find(value, fl_file_system_names());
    if (model < 0)
        return fl_error_unknown(err, "file system", value, fl_file_system_names());
    run_settings->has_file_system = true;
    run_settings->file_system = (enum fl_file_system)model;
    return 0;
}

static int read_setting(const char *setting, struct fl_run_settings *run_settings,
                        struct fl_error *err) {
    if (value_of(setting, REQUESTS))
        return read_windows(value_of(setting, REQUESTS), run_settings, err);
    if (value_of(setting, FILE_SYSTEM))
        return read_file_system(value_of(setting, FILE_SYSTEM), run_settings, err);
    if (!value_of(setting, DURATION)) {
        fl_error_set(err, "runs have no such setting");
        return fl_error_hint(err, "they have run.duration, run.requests and run.file_system");
    }
    run_settings->has_duration = true;
    return fl_quantity_parse(FL_QUANTITY_TIME, value_of(setting, DURATION),
                             &run_settings->duration_us, err);
}

bool fl_is_run_setting(const char *setting) {
    return value_of(setting, PREFIX) != NULL;
}

int fl_run_settings_read(const struct fl_names *settings, struct fl_run_settings *run_settings,
                         struct fl_names *rest, struct fl_error *err) {
    *run_settings = (struct fl_run_settings){0};
    FL_EACH (setting, settings) {
        if (!fl_is_run_setting(*setting))
            fl_names_add(rest, *setting);
        else if (read_setting(*setting, run_settings, err) != 0)
            return fl_error_wrap(err, "cannot set %.200s", *setting);
    }
    return 0;
}

void fl_run_settings_write(const struct fl_run_settings *run_settings, struct fl_names *settings) {
    struct fl_buffer text = {0};
    if (run_settings->has_file_system) {
        fl_buffer_printf(&text, FILE_SYSTEM "%s",
                         fl_file_system_models[run_settings->file_system].name);
        fl_names_add(settings, text.data);
        fl_buffer_free(&text);
    }
    if (run_settings->has_duration) {
        fl_buffer_printf(&text, DURATION);
        fl_quantity_print(FL_QUANTITY_TIME, run_settings->duration_us, &text);
        fl_names_add(settings, text.data);
        fl_buffer_free(&text);
    }
    if (!run_settings->has_windows)
        return;
    fl_buffer_printf(&text, REQUESTS "%s", run_settings->window_count == 0 ? "none" : "");
    for (size_t i = 0; i < run_settings->window_count; i++) {
        fl_buffer_printf(&text, "%s", i > 0 ? "," : "");
        fl_quantity_print(FL_QUANTITY_TIME, run_settings->windows[i].from_us, &text);
        fl_buffer_printf(&text, "-");
        fl_quantity_print(FL_QUANTITY_TIME, run_settings->windows[i].to_us, &text);
    }
    fl_names_add(settings, text.data);
    fl_buffer_free(&text);
}

bool fl_run_settings_want_request(const struct fl_run_settings *run_settings, int64_t time_us) {
    bool wanted = !run_settings->has_windows;
    for (size_t i = 0; i < run_settings->window_count && !wanted; i++)
        wanted =
            time_us >= run_settings->windows[i].from_us && time_us < run_settings->windows[i].to_us;
    return wanted;
}
