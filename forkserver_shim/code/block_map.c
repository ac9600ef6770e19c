#include "code/block_map.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#define MAGIC "flblock1"
#define SUFFIX ".blocks"
enum { FILE_BYTES_MAX = 1 << 28 };

/* The arrays follow, in the order of the map's fields. */
struct header {
    char magic[sizeof MAGIC - 1];
    uint64_t id;
    uint32_t function_count, block_count, call_count, text_size;
};

const char *fl_block_map_name(const struct fl_block_map *map, uint32_t function) {
    return map->text + map->functions[function].name;
}

uint64_t fl_block_feature(uint64_t id, uint32_t offset) {
    uint64_t hash = XXH3_64bits_withSeed(&offset, sizeof offset, id);
    return FL_MAX(hash, 1);
}

static void append(struct fl_buffer *bytes, const void *items, size_t count, size_t size) {
    if (count > 0)
        fl_buffer_append(bytes, items, count * size);
}

void fl_block_map_encode(const struct fl_block_map *map, struct fl_buffer *bytes) {
    struct header header = {.id = map->id,
                            .function_count = map->function_count,
                            .block_count = map->block_count,
                            .call_count = map->call_count,
                            .text_size = map->text_size};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    append(bytes, &header, 1, sizeof header);
    append(bytes, map->functions, map->function_count, sizeof *map->functions);
    append(bytes, map->offsets, map->block_count, sizeof *map->offsets);
    append(bytes, map->first_calls, (size_t)map->block_count + 1, sizeof *map->first_calls);
    append(bytes, map->calls, map->call_count, sizeof *map->calls);
    append(bytes, map->at_boot, map->block_count, sizeof *map->at_boot);
    append(bytes, map->text, map->text_size, sizeof *map->text);
}

static bool is_sound(const struct fl_block_map *map) {
    bool sound = map->text_size > 0 && map->text[map->text_size - 1] == '\0' &&
                 map->first_calls[map->block_count] == map->call_count;
    for (uint32_t i = 0; i < map->function_count; i++) {
        const struct fl_mapped_function *function = &map->functions[i];
        sound &= function->name < map->text_size &&
                 (uint64_t)function->first_block + function->block_count <= map->block_count;
    }
    for (uint32_t i = 0; i < map->block_count; i++)
        sound &= map->first_calls[i] <= map->first_calls[i + 1] &&
                 (i == 0 || map->offsets[i - 1] < map->offsets[i]);
    for (uint32_t i = 0; i < map->call_count; i++)
        sound &= map->calls[i] < map->function_count;
    return sound;
}

bool fl_block_map_decode(void *bytes, size_t size, struct fl_block_map *map) {
    const struct header *header = bytes;
    if (size < sizeof *header || memcmp(header->magic, MAGIC, sizeof header->magic) != 0)
        return false;
    size_t blocks = header->block_count;
    size_t offsets = sizeof *header + header->function_count * sizeof *map->functions;
    size_t at_boot = offsets + (2 * blocks + 1 + header->call_count) * sizeof(uint32_t);
    if (size != at_boot + blocks + header->text_size)
        return false;
    const uint32_t *words = (const uint32_t *)bytes + offsets / sizeof *words;
    *map = (struct fl_block_map){.id = header->id,
                                 .function_count = header->function_count,
                                 .block_count = header->block_count,
                                 .call_count = header->call_count,
                                 .text_size = header->text_size,
                                 .functions = (const struct fl_mapped_function *)(header + 1),
                                 .offsets = words,
                                 .first_calls = words + blocks,
                                 .calls = words + 2 * blocks + 1,
                                 .at_boot = (uint8_t *)bytes + at_boot,
                                 .text = (char *)bytes + at_boot + blocks};
    return is_sound(map);
}

/* Adds what the file says of the boot, if it has the same blocks. */
static void merge_boot(const char *path, struct fl_block_map *map) {
    struct fl_buffer bytes = {0};
    struct fl_block_map old;
    if (fl_file_read(path, FILE_BYTES_MAX, &bytes, &(struct fl_error){0}) == 0 &&
        fl_block_map_decode(bytes.data, bytes.size, &old) && old.block_count == map->block_count &&
        memcmp(old.offsets, map->offsets, old.block_count * sizeof *old.offsets) == 0) {
        for (uint32_t i = 0; i < old.block_count; i++)
            map->at_boot[i] |= old.at_boot[i];
    }
    fl_buffer_free(&bytes);
}

int fl_block_map_save(const struct fl_block_map *map, const char *folder, struct fl_error *err) {
    if (fl_folder_create(folder, err) != 0)
        return -1;
    int lock = open(folder, O_RDONLY | O_CLOEXEC); /* Other workers save theirs too. */
    if (lock >= 0)
        flock(lock, LOCK_EX);
    char *path = fl_format("%s/%.200s-%016" PRIx64 SUFFIX, folder, map->text, map->id);
    struct fl_buffer bytes = {0};
    struct fl_block_map merged;
    fl_block_map_encode(map, &bytes);
    if (fl_block_map_decode(bytes.data, bytes.size, &merged))
        merge_boot(path, &merged);
    int status = fl_file_write(path, bytes.data, bytes.size, err);
    fl_buffer_free(&bytes);
    free(path);
    if (lock >= 0)
        close(lock);
    return status;
}

static int read_map(const char *path, struct fl_block_maps *maps, struct fl_error *err) {
    struct fl_buffer bytes = {0};
    struct fl_block_map map;
    if (fl_file_read(path, FILE_BYTES_MAX, &bytes, err) != 0)
        return -1;
    FL_PUSH(&maps->files, bytes);
    if (!fl_block_map_decode(bytes.data, bytes.size, &map)) {
        fl_error_set(err, "%s: this map of a program's blocks is damaged", path);
        return fl_error_hint(err, "delete it; resuming the campaign writes it again");
    }
    FL_PUSH(maps, map);
    return 0;
}

static int is_map(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, SUFFIX) == 0;
}

int fl_block_maps_read(const char *folder, struct fl_block_maps *maps, struct fl_error *err) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_map, alphasort), status = 0;
    if (count < 0 && errno != ENOENT)
        return fl_error_set(err, "cannot read '%s': %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *path = fl_format("%s/%s", folder, entries[i]->d_name);
        if (status == 0)
            status = read_map(path, maps, err);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return status;
}

void fl_block_maps_free(struct fl_block_maps *maps) {
    FL_EACH (file, &maps->files)
        fl_buffer_free(file);
    free(maps->files.items);
    free(maps->items);
    *maps = (struct fl_block_maps){0};
}
