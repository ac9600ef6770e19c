#include "clients/framing.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { RESP_DEPTH_MAX = 16, NUMBER_DIGITS_MAX = 12 };

struct span {
    const char *bytes;
    size_t size;
};

/* These advance `used`, and return false if the bytes have not all come. */

static bool take_line(struct fl_incoming *in, struct span *line) {
    if (in->used == in->size)
        return false;
    const char *start = in->bytes + in->used;
    const char *end = memchr(start, '\n', in->size - in->used);
    if (!end)
        return false;
    in->used += end - start + 1;
    *line = (struct span){start, end - start - (end > start && end[-1] == '\r')};
    return true;
}

static bool take_bytes(struct fl_incoming *in, size_t size, struct fl_buffer *text) {
    if (in->size - in->used < size)
        return false;
    fl_buffer_append(text, in->bytes + in->used, size);
    in->used += size;
    return true;
}

/* So many bytes and then a line end, as in a bulk string or a chunk. */
static enum fl_frame take_block(struct fl_incoming *in, size_t size, struct fl_buffer *text) {
    struct span rest;
    if (!take_bytes(in, size, text) || !take_line(in, &rest))
        return FL_FRAME_PARTIAL;
    return rest.size == 0 ? FL_FRAME_WHOLE : FL_FRAME_MALFORMED;
}

/* The number that the span starts with, or -1. */
static int64_t number_in(struct span span, int base) {
    int64_t number = -1;
    for (size_t i = 0; i < span.size; i++) {
        int c = tolower((unsigned char)span.bytes[i]);
        int digit = isdigit(c) ? c - '0' : (isxdigit(c) ? c - 'a' + 10 : base);
        if (digit >= base)
            break;
        if (i == NUMBER_DIGITS_MAX)
            return -1;
        number = FL_MAX(number, 0) * base + digit;
    }
    return number;
}

static bool skip_prefix(struct span *span, const char *prefix) {
    size_t length = strlen(prefix);
    if (span->size < length || strncasecmp(span->bytes, prefix, length) != 0)
        return false;
    while (length < span->size && (span->bytes[length] == ' ' || span->bytes[length] == '\t'))
        length++;
    *span = (struct span){span->bytes + length, span->size - length};
    return true;
}

enum fl_frame fl_frame_line(struct fl_incoming *incoming, struct fl_buffer *text) {
    struct span line;
    if (!take_line(incoming, &line))
        return FL_FRAME_PARTIAL;
    fl_buffer_append(text, line.bytes, line.size);
    return FL_FRAME_WHOLE;
}

static enum fl_frame take_resp(struct fl_incoming *in, int depth, struct fl_buffer *text) {
    struct span line;
    if (!take_line(in, &line))
        return FL_FRAME_PARTIAL;
    char type = line.size > 0 ? line.bytes[0] : '?';
    if (type == '+' || type == '-' || type == ':') {
        fl_buffer_append(text, line.bytes, line.size);
        return FL_FRAME_WHOLE;
    }
    if ((type != '$' && type != '*') || depth == RESP_DEPTH_MAX)
        return FL_FRAME_MALFORMED;
    struct span digits = {line.bytes + 1, line.size - 1};
    if (skip_prefix(&digits, "-1")) {
        fl_buffer_append(text, "_", 1);
        return FL_FRAME_WHOLE;
    }
    int64_t count = number_in(digits, 10);
    if (count < 0)
        return FL_FRAME_MALFORMED;
    fl_buffer_append(text, &type, 1);
    if (type == '$')
        return take_block(in, count, text);
    enum fl_frame frame = FL_FRAME_WHOLE;
    for (; count > 0 && frame == FL_FRAME_WHOLE; count--) {
        fl_buffer_append(text, " ", 1);
        frame = take_resp(in, depth + 1, text);
    }
    return frame;
}

enum fl_frame fl_frame_resp(struct fl_incoming *incoming, struct fl_buffer *text) {
    return take_resp(incoming, 0, text);
}

struct http_head {
    int64_t status, length; /* `length` is -1 if it is not given. */
    bool chunked;
    struct span location;
};

static enum fl_frame take_head(struct fl_incoming *in, struct http_head *head) {
    struct span line;
    if (!take_line(in, &line))
        return FL_FRAME_PARTIAL;
    in->last = skip_prefix(&line, "HTTP/1.0 ");
    if (!in->last && !skip_prefix(&line, "HTTP/1.1 "))
        return FL_FRAME_MALFORMED;
    *head = (struct http_head){.status = number_in(line, 10), .length = -1};
    if (head->status < 100 || head->status > 999)
        return FL_FRAME_MALFORMED;
    while (take_line(in, &line)) {
        if (line.size == 0)
            return FL_FRAME_WHOLE;
        if (skip_prefix(&line, "Content-Length:")) {
            head->length = number_in(line, 10);
            if (head->length < 0)
                return FL_FRAME_MALFORMED;
        } else if (skip_prefix(&line, "Transfer-Encoding:")) {
            head->chunked = skip_prefix(&line, "chunked");
        } else if (skip_prefix(&line, "Connection:")) {
            in->last |= skip_prefix(&line, "close");
        } else if (skip_prefix(&line, "Location:")) {
            head->location = line;
        }
    }
    return FL_FRAME_PARTIAL;
}

static enum fl_frame take_chunks(struct fl_incoming *in, struct fl_buffer *body) {
    struct span line;
    for (;;) {
        if (!take_line(in, &line))
            return FL_FRAME_PARTIAL;
        int64_t size = number_in(line, 16);
        if (size == 0)
            break;
        enum fl_frame frame = size < 0 ? FL_FRAME_MALFORMED : take_block(in, size, body);
        if (frame != FL_FRAME_WHOLE)
            return frame;
    }
    while (take_line(in, &line))
        if (line.size == 0)
            return FL_FRAME_WHOLE;
    return FL_FRAME_PARTIAL;
}

static enum fl_frame take_body(struct fl_incoming *in, const struct http_head *head,
                               struct fl_buffer *body) {
    if (head->status == 204 || head->status == 304)
        return FL_FRAME_WHOLE;
    if (head->chunked)
        return take_chunks(in, body);
    if (head->length >= 0)
        return take_bytes(in, head->length, body) ? FL_FRAME_WHOLE : FL_FRAME_PARTIAL;
    in->last = true;
    return in->ended && take_bytes(in, in->size - in->used, body) ? FL_FRAME_WHOLE
                                                                  : FL_FRAME_PARTIAL;
}

enum fl_frame fl_frame_http(struct fl_incoming *incoming, struct fl_buffer *text) {
    struct http_head head;
    do {
        enum fl_frame frame = take_head(incoming, &head);
        if (frame != FL_FRAME_WHOLE)
            return frame;
    } while (head.status < 200);
    fl_buffer_printf(text, "%d ", (int)head.status);
    if (head.status / 100 != 3 || head.location.size == 0)
        return take_body(incoming, &head, text);
    fl_buffer_append(text, head.location.bytes, head.location.size);
    struct fl_buffer ignored = {0};
    enum fl_frame frame = take_body(incoming, &head, &ignored);
    fl_buffer_free(&ignored);
    return frame;
}

void fl_resp_append_word(struct fl_buffer *out, const char *bytes, size_t size) {
    fl_buffer_printf(out, "$%zu\r\n", size);
    fl_buffer_append(out, bytes, size);
    fl_buffer_append(out, "\r\n", 2);
}

void fl_http_append_request(struct fl_buffer *out, const char *line, const char *headers,
                            const struct fl_buffer *body) {
    fl_buffer_printf(out, "%s HTTP/1.1\r\n%s", line, headers);
    if (body || strncmp(line, "GET ", 4) != 0)
        fl_buffer_printf(out, "Content-Length: %zu\r\n", body ? body->size : 0);
    fl_buffer_append(out, "\r\n", 2);
    if (body && body->size > 0)
        fl_buffer_append(out, body->data, body->size);
}
