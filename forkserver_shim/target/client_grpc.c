#include "target/client_grpc.h"

#include "base/file.h"
#include "base/json.h"
#include "protocol/protobuf/protobuf.h"
#include "target/document.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTORS_BYTES_MAX = 16 << 20, COMPLAINT_BYTES_MAX = 1000 };

/* ---- protoc ---- */

/* Returns 0 or an errno. */
static int start_protoc(const char *folder, char **argv, const int outputs[2], pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, outputs[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[1], STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    int cause = posix_spawnp(pid, "protoc", &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static int read_output(int fd, struct fl_buffer *contents, struct fl_error *err) {
    char *path = fl_format("/proc/self/fd/%d", fd);
    int status = fl_file_read(path, DESCRIPTORS_BYTES_MAX, contents, err);
    free(path);
    return status;
}

static int await_protoc(pid_t pid, const int outputs[2], struct fl_buffer *set,
                        struct fl_error *err) {
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return read_output(outputs[0], set, err);
    struct fl_buffer complaint = {0};
    if (read_output(outputs[1], &complaint, err) != 0)
        return -1;
    fl_error_set(err, "protoc failed: %.*s",
                 (int)FL_MIN(complaint.size - (complaint.size > 0), COMPLAINT_BYTES_MAX),
                 complaint.data);
    if (strstr(complaint.data, "not found"))
        fl_error_hint(err, "list the folders that imports start from under `proto_path`; "
                           "google/protobuf/ is in Debian's libprotobuf-dev");
    fl_buffer_free(&complaint);
    return -1;
}

/* `arguments` are the folders to search and the files. Fills the empty `set`. */
static int run_protoc(const char *folder, const struct fl_names *arguments, struct fl_buffer *set,
                      struct fl_error *err) {
    static const char *const first[] = {"protoc", "--include_imports", "-o/dev/stdout"};
    char **argv = fl_alloc(sizeof first + (arguments->count + 1) * sizeof *argv);
    memcpy(argv, first, sizeof first);
    memcpy(argv + FL_COUNT(first), arguments->items, arguments->count * sizeof *argv);
    const int outputs[] = {memfd_create("set", MFD_CLOEXEC), memfd_create("log", MFD_CLOEXEC)};
    pid_t pid = 0;
    int cause =
        outputs[0] < 0 || outputs[1] < 0 ? errno : start_protoc(folder, argv, outputs, &pid);
    int status = cause == 0 ? await_protoc(pid, outputs, set, err) : -1;
    if (cause != 0) {
        fl_error_set(err, "cannot run protoc: %s", strerror(cause));
        fl_error_hint(err, "install Debian's protobuf-compiler, or name a descriptor set");
    }
    close(outputs[0]);
    close(outputs[1]);
    free(argv);
    return status;
}

/* ---- The files ---- */

/* Sets `*name` to an absolute path or one from the target's folder, and `*path` to the first. */
static int read_path(const struct fl_target *target, const struct fl_yaml *value, mode_t kind,
                     const char **name, const char **path, struct fl_error *err) {
    *name = "";
    if (fl_yaml_text(value, name, err) != 0)
        return -1;
    const char *inside = fl_path_below(*name, FL_GUEST_TARGET);
    if (inside)
        *name = *inside ? inside + 1 : ".";
    *path = **name == '/' ? *name : FL_YAML_FORMAT(value, "%s/%s", target->folder, *name);
    struct stat status;
    if (stat(*path, &status) != 0)
        return fl_yaml_fail(value, err, "cannot read '%s': %s", *path, strerror(errno));
    if ((status.st_mode & S_IFMT) != kind)
        return fl_yaml_fail(value, err, "'%s' is not a %s", *path,
                            kind == S_IFDIR ? "folder" : "file");
    return 0;
}

/* Frees `set`. */
static int declare(struct fl_client_grpc *grpc, const struct fl_yaml *place, struct fl_buffer *set,
                   struct fl_error *err) {
    int status = fl_protobuf_declare((struct fl_span){set->data, set->size}, grpc->types,
                                     grpc->methods, err);
    fl_buffer_free(set);
    if (status == 0)
        return 0;
    fl_yaml_locate(place, err);
    return fl_error_hint(err, "name a .proto file, or what `protoc --include_imports -o` wrote");
}

/* Declares a descriptor set at once, and adds a .proto file to protoc's `arguments`. */
static int read_file(struct fl_target *target, const struct fl_yaml *value,
                     struct fl_client_grpc *grpc, struct fl_names *arguments,
                     struct fl_error *err) {
    const char *name, *path;
    if (read_path(target, value, S_IFREG, &name, &path, err) != 0)
        return -1;
    fl_names_intern(&target->templates, name);
    const char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, ".proto") == 0) {
        name = FL_YAML_FORMAT(value, "%s%s", *name == '/' ? "" : "./", name);
        fl_names_add(arguments, name);
        fl_names_intern(
            arguments, FL_YAML_FORMAT(value, "-I%.*s", (int)(strrchr(name, '/') + 1 - name), name));
        return 0;
    }
    struct fl_buffer set = {0};
    if (fl_file_read(path, DESCRIPTORS_BYTES_MAX, &set, err) != 0)
        return fl_yaml_locate(value, err);
    return declare(grpc, value, &set, err);
}

static int read_files(struct fl_target *target, const struct fl_yaml *map,
                      struct fl_client_grpc *grpc, struct fl_names *arguments,
                      struct fl_error *err) {
    const struct fl_yaml *proto = fl_yaml_require(map, "proto", err);
    if (!proto)
        return fl_error_hint(err, "name the service's .proto files, or a descriptor set");
    struct fl_yaml_list folders = fl_yaml_list(fl_yaml_get(map, "proto_path"));
    FL_EACH (folder, &folders) {
        const char *name, *path;
        if (read_path(target, folder, S_IFDIR, &name, &path, err) != 0)
            return -1;
        fl_names_add(arguments, FL_YAML_FORMAT(folder, "-I%s", *name ? name : "."));
    }
    struct fl_yaml_list files = fl_yaml_list(proto);
    FL_EACH (file, &files)
        if (read_file(target, file, grpc, arguments, err) != 0)
            return -1;
    if (arguments->count > folders.count) {
        struct fl_buffer set = {0};
        if (run_protoc(target->folder, arguments, &set, err) != 0)
            return fl_yaml_locate(proto, err);
        if (declare(grpc, proto, &set, err) != 0)
            return -1;
    }
    if (json_object_size(grpc->methods) == 0)
        return fl_yaml_fail(proto, err, "declares no service with a method");
    return 0;
}

int fl_client_grpc_read(struct fl_target *target, const struct fl_yaml *map,
                        struct fl_client_grpc *grpc, struct fl_error *err) {
    *grpc = (struct fl_client_grpc){json_object(), json_object(), json_object()};
    struct fl_names arguments = {0};
    int status = read_files(target, map, grpc, &arguments, err);
    fl_names_free(&arguments);
    return status;
}

void fl_client_grpc_free(struct fl_client_grpc *grpc) {
    json_decref(grpc->types);
    json_decref(grpc->methods);
    json_decref(grpc->used);
}

/* ---- Calls ---- */

static bool is_in_number(char c) {
    return isdigit((unsigned char)c) || c == '.' || c == '-';
}

/* The body, with the marks of fl_protobuf_check for its variables. Outside a string, a variable and
 * any digits beside it make one value. */
static void write_sample(const json_t *pieces, struct fl_buffer *sample) {
    bool quoted = false, escaped = false, after_variable = false;
    fl_buffer_append(sample, "", 0);
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        const json_t *piece = json_array_get(pieces, i);
        for (const char *at = json_string_value(piece); at && *at; at++) {
            after_variable &= is_in_number(*at);
            fl_buffer_append(sample, at, !after_variable);
            quoted ^= *at == '"' && !escaped;
            escaped = *at == '\\' && !escaped;
        }
        if (json_is_string(piece) || after_variable)
            continue;
        if (quoted) {
            bool is_plain_key = strcmp(fl_json_text(json_object_get(piece, "path")), "key") == 0 &&
                                !json_object_get(piece, "filter");
            /* The space keeps it from standing for more than a string. */
            fl_buffer_printf(sample, "%s ",
                             is_plain_key ? FL_PROTOBUF_NOT_BASE64 : FL_PROTOBUF_ANY);
            continue;
        }
        while (sample->size > 0 && is_in_number(sample->data[sample->size - 1]))
            sample->size--;
        fl_buffer_printf(sample, "\"" FL_PROTOBUF_ANY "\"");
        after_variable = true;
    }
}

static int unknown_method(const struct fl_client_grpc *grpc, const struct fl_yaml *send,
                          const char *typed, struct fl_error *err) {
    struct fl_names names = {0};
    const char *name;
    json_t *method;
    json_object_foreach (grpc->methods, name, method) {
        fl_names_add(&names, name);
    }
    fl_names_unknown(&names, "method", typed, err);
    fl_names_free(&names);
    return fl_yaml_locate(send, err);
}

int fl_client_grpc_call(const struct fl_client_grpc *grpc, const struct fl_yaml *send,
                        const struct fl_yaml *body, json_t *step, struct fl_error *err) {
    const json_t *pieces = json_object_get(step, "send");
    const char *name = json_string_value(json_array_get(pieces, 0));
    if (!name || json_array_size(pieces) != 1)
        return fl_yaml_fail(send, err, "expected package.Service/Method, with no variable");
    json_t *method = json_object_get(grpc->methods, name);
    if (!method)
        return unknown_method(grpc, send, name, err);
    json_object_set(step, "method", method);
    const char *request = fl_json_text(json_object_get(method, "request"));
    if (fl_protobuf_choose(grpc->types, request, grpc->used, err) != 0 ||
        fl_protobuf_choose(grpc->types, fl_json_text(json_object_get(method, "reply")), grpc->used,
                           err) != 0)
        return fl_yaml_locate(send, err);
    if (!body)
        return 0;
    struct fl_buffer sample = {0};
    write_sample(json_object_get(step, "body"), &sample);
    int status =
        fl_protobuf_check(grpc->used, request, (struct fl_span){sample.data, sample.size}, err);
    fl_buffer_free(&sample);
    return status == 0 ? 0 : fl_yaml_locate(body, err);
}

int fl_client_grpc_header(const struct fl_yaml *header, struct fl_error *err) {
    const char *at = header->key;
    while (isalnum((unsigned char)*at) || (*at && strchr("-_.", *at)))
        at++;
    if (*at || at == header->key)
        return fl_yaml_fail(header, err, "a name of metadata has letters, digits, -, _ and . only");
    if (fl_choice_find(header->key,
                       FL_NAMES("content-type", "te", "grpc-timeout", "grpc-encoding",
                                "grpc-accept-encoding", "content-length", "connection")) >= 0)
        return fl_yaml_fail(header, err, "this header is the client's own to set");
    return 0;
}
