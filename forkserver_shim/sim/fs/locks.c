#include "sim/fs/locks.h"

static bool overlap(const struct fl_lock *a, const struct fl_lock *b) {
    return a->flock == b->flock && a->start < b->end && b->start < a->end;
}

const struct fl_lock *fl_lock_conflict(const struct fl_inode *inode, const struct fl_lock *wanted) {
    FL_EACH (held, &inode->locks) {
        if (held->owner != wanted->owner && overlap(held, wanted) &&
            (held->exclusive || wanted->exclusive))
            return held;
    }
    return NULL;
}

static void keep_part(struct fl_inode *inode, struct fl_lock lock, int64_t start, int64_t end) {
    lock.start = start;
    lock.end = end;
    if (start < end)
        FL_PUSH(&inode->locks, lock);
}

void fl_lock_set(struct fl_inode *inode, const struct fl_lock *lock, bool keep) {
    for (size_t i = inode->locks.count; i-- > 0;) {
        struct fl_lock old = inode->locks.items[i];
        if (old.owner != lock->owner || !overlap(&old, lock))
            continue;
        FL_REMOVE(&inode->locks, i);
        keep_part(inode, old, old.start, lock->start);
        keep_part(inode, old, lock->end, old.end);
    }
    if (keep)
        FL_PUSH(&inode->locks, *lock);
    fl_notify(&inode->lock_watchers, 0);
}

void fl_lock_release(struct fl_inode *inode, const void *owner) {
    fl_lock_set(inode, &(struct fl_lock){.owner = owner, .end = INT64_MAX}, false);
    fl_lock_set(inode, &(struct fl_lock){.owner = owner, .end = INT64_MAX, .flock = true}, false);
}
