#include "code/block_scope.h"

#include "code/symbol_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* Each list has words between spaces. */

/* Files by their stems: see is_common_file. */
static const char common_files[] =
    /* The runtimes of C and C++. */
    " ld libc libm libmvec libdl librt libpthread libutil libresolv libnsl libnss libanl libcrypt"
    " libgcc libstdc++ libc++ libc++abi libatomic libgomp libunwind libasan libubsan libtsan"
    " liblsan libclang libjemalloc libtcmalloc libmimalloc libprofiler libabsl libboost"
    /* Cryptography and compression. */
    " libssl libcrypto libgnutls libnettle libhogweed libgmp libgcrypt libgpg libsodium libtasn"
    " libp libkrb libgssapi libk libcom libkeyutils libsasl libldap liblber libz liblz liblzf"
    " liblzma liblzo libzstd libbz libsnappy libbrotlidec libbrotlienc libbrotlicommon libxxhash"
    /* Formats and protocols. */
    " libicuuc libicui libicudata libunistring libidn libpcre libre libxml libexpat libyaml"
    " libjansson libjson libprotobuf libgrpc libgrpc++ libgpr libcurl libnghttp libcares libfmt"
    " libglog libgflags libsqlite liblua libluajit libLLVM libffi"
    /* The operating system. */
    " libuv libev libevent libaio liburing libnuma libsystemd libcap libselinux libaudit libpam"
    " libacl libattr libuuid libtinfo libncurses libncursesw libreadline libedit libglib"
    /* Interpreters, and the tools of shell scripts. */
    " python libpython pypy libpypy java libjvm beam node nodejs libnode ruby libruby perl libperl"
    " php lua luajit dotnet libcoreclr libclrjit mono sh dash bash busybox coreutils env sleep cat"
    " cp mv rm ln ls mkdir touch chmod date id uname hostname dirname basename readlink head tail"
    " cut tr expr seq grep sed awk mawk gawk find ";

/* Parts of the paths of what comes with an interpreter. */
static const char *const interpreter_paths[] = {".cpython-", ".abi3.so", "/jvm/",    "/jdk",
                                                "/jre",      "/openjdk", "/erlang/", "/erts-"};

/* The first folders of Go's own packages, and the names that its compiler makes up. */
static const char go_standard[] =
    " archive bufio bytes cmp compress container context crypto database debug embed encoding"
    " errors expvar flag fmt go hash html image index internal io iter log maps math mime net os"
    " path plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing"
    " text time type unicode unique vendor weak ";

/* Common libraries of Go, by how their functions' names start. */
static const char *const go_libraries[] = {
    "golang.org/",      "google.golang.org/",    "github.com/golang/",
    "github.com/gogo/", "github.com/klauspost/", "github.com/prometheus/client_",
    "go.uber.org/",     "go.opentelemetry.io/",  "gopkg.in/"};

/* Likewise for the libraries of C++ and Rust, and for sanitizers, in a module that has its own. */
static const char *const runtime_functions[] = {
    "_ZSt",          "_ZNSt",      "_ZNKSt",  "_ZN9__gnu_cxx", "_ZN10__cxxabiv1",
    "__cxa_",        "_Unwind_",   "_ZN3std", "_ZN4core",      "_ZN5alloc",
    "__asan",        "_ZN6__asan", "__ubsan", "__sanitizer",   "_ZN11__sanitizer",
    "__interceptor", "__afl"};

static bool has_word(const char *list, const char *word, size_t length) {
    for (const char *at = list; length > 0 && (at = strchr(at, ' ')); at++) {
        if (strncmp(at + 1, word, length) == 0 && at[1 + length] == ' ')
            return true;
    }
    return false;
}

static bool starts_with_any(const char *text, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return false;
}

/* The stem of libpcre2-8.so.0 is libpcre. A program's name may only go on with a version, so that
 * node-server is not taken for node. */
static bool is_common_file(const char *name, const char *path) {
    for (size_t i = 0; i < FL_COUNT(interpreter_paths); i++) {
        if (strstr(path, interpreter_paths[i]))
            return true;
    }
    size_t stem = strcspn(name, ".-_0123456789");
    bool may_go_on = !name[stem] || name[stem] == '.' || strstr(name + stem, ".so") ||
                     (isdigit((unsigned char)name[stem]) && strchr(name + stem, '.'));
    return may_go_on && has_word(common_files, name, stem);
}

static bool is_common_function(const struct fl_symbol *function) {
    const char *name = function->name;
    if (!function->is_go)
        return name && starts_with_any(name, runtime_functions, FL_COUNT(runtime_functions));
    size_t first = strcspn(name, "/.:");
    /* A host may start like one of Go's packages, as in go.example.org/store. */
    size_t host = strcspn(name, "/([ :");
    bool has_host = name[first] == '.' && name[first + 1] != '.' && name[host] == '/';
    return !name[first] || (!has_host && has_word(go_standard, name, first)) ||
           starts_with_any(name, go_libraries, FL_COUNT(go_libraries));
}

struct fl_block_scope fl_block_scope_of(const struct fl_coverage_section *rules, const char *name,
                                        const char *path) {
    bool included = false, excluded = false, has_asked_for = false;
    FL_EACH (rule, rules) {
        if (fnmatch(rule->module, name, 0) != 0)
            continue;
        included |= !rule->function && rule->includes;
        excluded |= !rule->function && !rule->includes;
        has_asked_for |= rule->function && rule->includes;
    }
    bool counts = included || (!excluded && !is_common_file(name, path));
    return (struct fl_block_scope){rules, name, counts, counts || has_asked_for};
}

static bool is_named_by(const char *pattern, const struct fl_symbol *function) {
    char room[FL_SYMBOL_NAME_SIZE];
    if (!function->name)
        return strcmp(pattern, "*") == 0;
    return fnmatch(pattern, function->name, 0) == 0 ||
           fnmatch(pattern, fl_symbol_short_name(function, room), 0) == 0;
}

enum fl_block_choice fl_block_scope_choose(const struct fl_block_scope *scope,
                                           const struct fl_symbol *function, bool is_libc) {
    bool counts = scope->counts && !is_libc && !is_common_function(function);
    FL_EACH (rule, scope->rules) {
        if (!rule->function || fnmatch(rule->module, scope->name, 0) != 0 ||
            !is_named_by(rule->function, function))
            continue;
        if (rule->includes)
            return FL_FUNCTION_ASKED_FOR;
        counts = false;
    }
    return counts ? FL_FUNCTION_COUNTS : FL_FUNCTION_LEFT_OUT;
}
